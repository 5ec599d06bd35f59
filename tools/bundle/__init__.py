"""Makes the GPU bundle, a folder that runs the tests on a GPU. Its runner is in src/."""
