package stage

import "linde.example/linde/internal/action"

// Action is something done to a workspace's stage, as receipts record it.
func Action(kind action.Kind, target, root string) action.Action {
	return action.Action{
		Kind: kind, Effect: action.Write, Target: target, Resolved: root,
		Settled: &action.Ruling{Verdict: action.Allow, Rule: action.Rule{Layer: "default", Text: "the operator asked for it"}},
	}
}

// Artifacts names changed paths in a receipt.
func Artifacts(names []string) (refs []string) {
	for _, name := range names {
		refs = append(refs, "path:"+name)
	}
	return refs
}
