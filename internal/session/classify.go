package session

import (
	"sync"

	"linde.example/linde/internal/action"
	"linde.example/linde/internal/catalog"
	"linde.example/linde/internal/catalog/builtin"
	"linde.example/linde/internal/operator"
)

// classifier reads the text of a command rule with the operator's catalog. It
// is given no file system, so nothing in a repository changes what a rule means.
func classifier(dirs operator.Dirs, root string) func(argv []string) action.Action {
	open := sync.OnceValue(func() *catalog.Catalog { return builtin.Open(dirs) })
	return func(argv []string) action.Action {
		result, err := open().Match(catalog.Call{Argv: argv, Dir: root}, &catalog.Place{Workspace: root, Home: dirs.Home})
		if err != nil {
			return action.Action{Effect: action.Read} // the rule keeps its plain words, and allows nothing grave
		}
		return result.Action
	}
}
