"""Read the model files of other libraries, without running any of their code."""
