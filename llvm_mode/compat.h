// compat.h: all that differs between LLVM 14 and 22.
#ifndef LLVM_MODE_COMPAT_H
#define LLVM_MODE_COMPAT_H

#include "llvm/ADT/MapVector.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/Config/llvm-config.h"
#include "llvm/IR/DebugInfo.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/Module.h"
#if LLVM_VERSION_MAJOR >= 16
#include "llvm/TargetParser/Triple.h"
#else
#include "llvm/ADT/Triple.h"
#endif
#if LLVM_VERSION_MAJOR >= 22
#include "llvm/Plugins/PassPlugin.h"
#else
#include "llvm/Passes/PassPlugin.h"
#endif

namespace sp {
using namespace llvm;

/// What GEPOperator::collectOffset() fills in.
#if LLVM_VERSION_MAJOR >= 20
using ScaledIndices = SmallMapVector<Value *, APInt, 4>;
#else
using ScaledIndices = MapVector<Value *, APInt>;
#endif

/// Just `ptr`, once pointers are opaque.
inline PointerType *pointerTo(Type *Pointee) {
#if LLVM_VERSION_MAJOR >= 17
    return PointerType::getUnqual(Pointee->getContext());
#else
    return PointerType::getUnqual(Pointee);
#endif
}

inline PointerType *bytePointerType(LLVMContext &Context) {
    return pointerTo(Type::getInt8Ty(Context));
}

/// Says of a pointer argument that the callee keeps no copy.
inline Attribute notCaptured(LLVMContext &Context) {
#if LLVM_VERSION_MAJOR >= 21
    return Attribute::getWithCaptureInfo(Context, CaptureInfo::none());
#else
    return Attribute::get(Context, Attribute::NoCapture);
#endif
}

/// LLVM 17 and 18 leave these behind when they strip variables, and with them a second unit.
inline void dropAssignmentTracking([[maybe_unused]] Module &M) {
#if LLVM_VERSION_MAJOR >= 16
    for (Function &F : M)
        at::deleteAll(&F);
#endif
}

/// Takes out what tells a debugger where variables are, and leaves the locations of instructions.
inline void dropVariableRecords(Module &M) {
    dropAssignmentTracking(M);
    for (Function &F : M)
        for (Instruction &I : make_early_inc_range(instructions(F))) {
#if LLVM_VERSION_MAJOR >= 19
            I.dropDbgRecords();
#endif
            if (isa<DbgInfoIntrinsic>(I))
                I.eraseFromParent();
        }
}

inline void moveBefore(Instruction &Moved, Instruction &Next) {
    Moved.moveBefore(*Next.getParent(), Next.getIterator());
}

inline bool startsWith(StringRef Text, StringRef Prefix) {
    return Text.take_front(Prefix.size()) == Prefix;
}

/// All the bytes of a constant array from `Pointer` on, NULs included.
inline bool constantBytes(const Value *Pointer, StringRef &Bytes) {
#if LLVM_VERSION_MAJOR >= 16
    return getConstantStringInfo(Pointer, Bytes, /*TrimAtNul=*/false);
#else
    return getConstantStringInfo(Pointer, Bytes, 0, /*TrimAtNul=*/false);
#endif
}

/// Calls `Visit(Address, Variable)` for each variable that lives whole at an address.
template <typename Visitor> void forEachDeclaration(Function &F, Visitor Visit) {
    auto Offer = [&](Value *Address, const auto &Record) {
        if (Address && Record.getExpression()->getNumElements() == 0)
            Visit(Address, Record.getVariable());
    };
    for (BasicBlock &Block : F)
        for (Instruction &I : Block) {
            if (auto *Declare = dyn_cast<DbgDeclareInst>(&I))
                Offer(Declare->getAddress(), *Declare);
#if LLVM_VERSION_MAJOR >= 16
            // Assignment tracking may already have replaced the declarations.
            if (auto *Assign = dyn_cast<DbgAssignIntrinsic>(&I))
                Offer(Assign->getAddress(), *Assign);
#endif
#if LLVM_VERSION_MAJOR >= 19
            for (DbgVariableRecord &Record : filterDbgVars(I.getDbgRecordRange()))
                if (!Record.isDbgValue())
                    Offer(Record.getAddress(), Record);
#endif
        }
}

} // namespace sp

#endif
