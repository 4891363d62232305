"""Reading the pooling and padding layers of model files."""
