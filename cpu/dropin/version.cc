// Tells whoever loads a drop-in that it is Ferrule's and not NVIDIA's.
extern "C" const char* ferrule_dropin_version() { return FERRULE_VERSION; }
