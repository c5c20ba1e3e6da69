"""Training. Needs only torch, numpy, scipy, numba and safetensors once its material is prepared."""
