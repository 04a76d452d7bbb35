from hypothesis import HealthCheck, settings

settings.register_profile(
    "quick",
    max_examples=150,
    derandomize=True,
    deadline=None,
    suppress_health_check=list(HealthCheck),
)
settings.register_profile(
    "long", settings.get_profile("quick"), max_examples=5000, derandomize=False
)
settings.load_profile("quick")
