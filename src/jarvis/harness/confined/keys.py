"""The variables that bill a model's provider, for agents that can use any of them."""

PAID_VARIABLES = (
    *("*_API_KEY", "ANTHROPIC_AUTH_TOKEN", "HF_TOKEN", "AWS_*", "AZURE_*", "CLOUDFLARE_*"),
    *("GOOGLE_APPLICATION_CREDENTIALS", "GOOGLE_CLOUD_*", "GOOGLE_VERTEX_*", "VERTEX_*"),
)
