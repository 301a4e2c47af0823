"""The wide benchmark: every operation, on inputs drawn from a seed, beside its fastest peer."""
