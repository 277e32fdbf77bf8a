/**
 * cuDNN and cuBLAS, with or without a GPU. The classes are those of Ferrule's C++ API, name for
 * name. Start from {@link ferrule.Backend}, and let a {@link ferrule.Scope} close what you make.
 */
package ferrule;
