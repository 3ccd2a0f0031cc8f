"""What the demo's past sessions were about."""

from typing import NamedTuple


class Topic(NamedTuple):
    project: str
    branch: str
    prompt: str
    command: str
    answer: str


TOPICS = (
    Topic(
        "billing-api",
        "invoices",
        "Invoices round the tax differently from the checkout",
        "pytest tests/test_tax.py -q",
        "The checkout rounds each line, and invoices round the total. Both now call `tax_of(line)`.",
    ),
    Topic(
        "search-index",
        "ranking",
        "Why did query latency double after the last release?",
        "cargo bench -p ranking",
        "The new scorer allocates for every document. With one reused buffer, p95 is back from 84 ms to **39 ms**.",
    ),
    Topic(
        "storefront",
        "checkout",
        "Keep the cart when a payment fails, and offer a retry",
        "npm test -- checkout",
        "The cart now outlives a failed payment. The retry button reuses the order, so nobody pays twice.",
    ),
    Topic(
        "edge-proxy",
        "main",
        "Clients see connection reset during a deploy",
        "rg -n 'shutdown' src/",
        "The old process closed its listener before draining. It now drains for 30 seconds, so no retry is needed.",
    ),
    Topic(
        "billing-api",
        "main",
        "Add a retry with backoff to outgoing webhooks",
        "pytest tests/test_delivery.py -q",
        "A webhook gets five attempts:\n\n```python\ndelay = min(2**attempt, 300) * random.uniform(0.5, 1)\n```",
    ),
    Topic(
        "infra",
        "postgres-17",
        "Plan the database upgrade with no downtime",
        "terraform plan -target=module.database",
        "Replicate to a new cluster, compare row counts, then switch the pooler. Writes pause for two seconds.",
    ),
    Topic(
        "search-index",
        "main",
        "A replica falls behind after a restart",
        "cargo test -p replication",
        "It replayed the log from the start, because the checkpoint was never flushed. It now resumes in place.",
    ),
    Topic(
        "android-app",
        "offline",
        "Queue orders while offline and retry them later",
        "./gradlew testDebugUnitTest",
        "Orders go to a local queue. A worker sends them in order once the network is back.",
    ),
    Topic(
        "docs-site",
        "russian",
        "Переведи руководство по установке на русский",
        "npm run build -- --locale ru",
        "Руководство переведено. Команды и имена файлов остались как в оригинале.",
    ),
    Topic(
        "storefront",
        "main",
        "The product page shifts as images load",
        "npm run lighthouse",
        "Images had no size. With `aspect-ratio` set, the layout shift went from 0.31 to 0.01.",
    ),
    Topic(
        "billing-api",
        "refunds",
        "Support partial refunds",
        "alembic revision --autogenerate",
        "A charge can have several refunds now, and a constraint keeps their sum within its amount.",
    ),
)
