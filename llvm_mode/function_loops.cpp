#include "llvm_mode/function_loops.h"

#include "llvm_mode/reads.h"
#include "llvm_mode/writes.h"

#include "llvm/IR/InstIterator.h"

namespace sp {
namespace {

constexpr unsigned ConditionDepthLimit = 4, SubscriptDepthLimit = 8;

bool advancesItsVariable(StoreInst &Store) {
    auto *Step = dyn_cast<Instruction>(stripConversions(Store.getValueOperand()));
    if (!Step || !(isa<GetElementPtrInst>(Step) || opcodeOf(Step) == Instruction::Add ||
                   opcodeOf(Step) == Instruction::Sub))
        return false;
    auto *Old = dyn_cast<LoadInst>(stripConversions(Step->getOperand(0)));
    // `depth += c == '('` is made in every round too, but by an amount that the data chooses.
    auto IsSteady = [](Value *Amount) {
        auto *Load = dyn_cast<LoadInst>(stripConversions(Amount));
        return isa<Constant>(Amount) || (Load && isa<AllocaInst>(Load->getPointerOperand()));
    };
    return Old && isSamePlace(Old->getPointerOperand(), Store.getPointerOperand()) &&
           IsSteady(Step->getOperand(1));
}

/// The parts of `a && b` meet in a phi, on which the loop then branches.
bool decidesExit(const Value &Condition, const Loop &L, unsigned Depth) {
    return Depth && any_of(Condition.users(), [&](const User *U) {
               const auto *Branch = dyn_cast<BranchInst>(U);
               if (!Branch)
                   return !isa<StoreInst>(U) && decidesExit(*U, L, Depth - 1);
               return any_of(Branch->successors(), [&](const BasicBlock *Next) {
                   return !L.contains(Next) ||
                          (isa<PHINode>(Next->front()) && decidesExit(Next->front(), L, Depth - 1));
               });
           });
}

} // namespace

FunctionLoops::FunctionLoops(Function &F) : Dominators(F), Loops(Dominators) {
    for (Instruction &I : instructions(F)) {
        auto *Store = dyn_cast<StoreInst>(&I);
        const Loop *L = Store ? Loops.getLoopFor(I.getParent()) : nullptr;
        if (L && advancesItsVariable(*Store) && runsEveryRound(I, *L))
            Indices[L].push_back(Store->getPointerOperand());
    }
}

bool FunctionLoops::runsEveryRound(const Instruction &I, const Loop &L) const {
    SmallVector<BasicBlock *, 2> Latches;
    L.getLoopLatches(Latches);
    return all_of(Latches, [&](BasicBlock *B) { return Dominators.dominates(I.getParent(), B); });
}

/// What is loaded from an address that moves is data, and does not move with the index itself.
bool FunctionLoops::movesWithIndex(const Value *V, const Loop &L, unsigned Depth) const {
    const auto *I = dyn_cast<Instruction>(V);
    if (!I || !Depth || !L.contains(I))
        return false;
    auto Moves = [&](const Value *Part) { return movesWithIndex(Part, L, Depth - 1); };
    const auto *Load = dyn_cast<LoadInst>(I);
    if (!Load)
        return (!isa<CallBase>(I) || isa<IntrinsicInst>(I) || I->getType()->isPointerTy()) &&
               any_of(I->operands(), Moves);
    const Value *Variable = Load->getPointerOperand();
    return isIndexOf(L, Variable) ||
           (isa<AllocaInst>(Variable) && any_of(Variable->users(), [&](const User *U) {
                return isa<StoreInst>(U) && Moves(U->getOperand(0));
            }));
}

bool FunctionLoops::sweeps(const StoreInst &Store, const Value *Address) const {
    const Loop *L = Loops.getLoopFor(Store.getParent());
    if (!L || !runsEveryRound(Store, *L))
        return false;
    for (; L; L = L->getParentLoop())
        if (movesWithIndex(Address, *L, SubscriptDepthLimit))
            return true;
    return false;
}

bool FunctionLoops::isIndexOf(const Loop &L, const Value *Address) const {
    return any_of(Indices.lookup(&L),
                  [&](const Value *Index) { return isSamePlace(Index, Address); });
}

bool FunctionLoops::endsLoopOver(const CmpInst &Compare, const Value *Address) const {
    for (const Loop *L = Loops.getLoopFor(Compare.getParent()); L; L = L->getParentLoop())
        if (isIndexOf(*L, Address) && decidesExit(Compare, *L, ConditionDepthLimit))
            return true;
    return false;
}

} // namespace sp
