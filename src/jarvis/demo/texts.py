"""The longer things that simulated agents write."""

FAILING_TEST = """\
FAILED tests/test_webhooks.py::test_retry_charges_once - assert 2 == 1
1 failed, 17 passed in 0.92s"""

DIAGNOSIS = """\
Found it. The handler checks for an existing charge and **then** inserts one, so two deliveries can both pass the check:

```python
if not Charge.exists(event_id=event.id):  # both requests see False
    create_charge(order, amount=event.amount)
```

A unique index on `event_id` lets the database settle the race."""

WEBHOOK_DIFF = """\
--- a/billing/webhooks.py
+++ b/billing/webhooks.py
@@ -39,4 +39,6 @@ def on_payment(event):
     order = Order.get(event.order_id)
-    if not Charge.exists(event_id=event.id):
-        create_charge(order, amount=event.amount)
+    try:
+        create_charge(order, amount=event.amount, event_id=event.id)
+    except UniqueViolation:
+        log.info("event %s was already charged", event.id)
     return Response(status=204)"""

LOGGING_DIFF = """\
--- a/billing/webhooks.py
+++ b/billing/webhooks.py
@@ -58,2 +58,3 @@ def on_refund(event):
     charge = Charge.get(event.charge_id)
+    log.debug("refunding %s at %s", charge.id, clock.now())
     charge.refund(event.amount)"""

RETRY_DIFF = """\
--- a/src/client.rs
+++ b/src/client.rs
@@ -86,5 +86,8 @@ impl Client {
     match response.status() {
         StatusCode::TOO_MANY_REQUESTS => {
-            // Retry-After is ignored
+            let wait = retry_after(&response)
+                .unwrap_or_else(|| backoff(attempt))
+                .min(Duration::from_secs(60));
+            sleep(wait).await;
             continue;
         }"""

PLAN = """\
## Split the state by environment

One state file holds staging and production, so a mistake in either can lock or damage both.

1. Create `envs/staging` and `envs/production`, each with its own backend key.
2. Move staging's 46 resources with `terraform state mv`, after taking a backup.
3. Check that `terraform plan` shows **no changes** in both.

Production is not touched until staging has run for a day."""

REPORT = """\
All three broken links are fixed, and the checker passes on 148 pages.

| Page | Was | Now |
|---|---|---|
| Quick start | `/install` | `/guide/install` |
| Webhooks | `#retries` | `#retry-policy` |
| Changelog | `/v1/api` | `/reference/api` |

The old addresses redirect, so bookmarks keep working."""
