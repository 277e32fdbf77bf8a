#pragma once

#include <ferrule/runtime/error.h>
#include <jni.h>

#include <span>

// What the hand-written glue and the generated glue need of each other.
namespace ferrule::jni {

// The native methods of the Java class Natives.
std::span<const JNINativeMethod> generated_methods();

jobject fields_of(JNIEnv* env, const ErrorDetails& value);

template <class Function>
JNINativeMethod native_method(const char* name, const char* signature, Function* function) {
  // JNI declares the strings mutable, but only reads them.
  return {const_cast<char*>(name), const_cast<char*>(signature), reinterpret_cast<void*>(function)};
}

}  // namespace ferrule::jni
