include llvm_mode/wrapper/wrapper.mk
