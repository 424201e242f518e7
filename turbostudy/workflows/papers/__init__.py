"""The demos that repeat a paper's comparison of models. Each has a `run_demo`, which its demo.toml names."""
