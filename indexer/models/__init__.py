"""Switch and retrain models, and read the datasets that they are trained and judged on."""
