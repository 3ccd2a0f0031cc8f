"""Who is told, where and when. The policy decides, and channels only deliver."""
