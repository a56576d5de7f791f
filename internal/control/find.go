package control

import (
	"os"
	"slices"
	"strings"

	"linde.example/linde/internal/operator"
)

// Running describes the running tasks whose IDs start with prefix. One that
// does not answer, as when it is suspended, is passed to silent and left out.
func Running(state, prefix string, silent func(error)) (found []Status, err error) {
	tasks, err := Tasks(state)
	slices.Sort(tasks)
	for _, task := range tasks {
		if !strings.HasPrefix(task, prefix) {
			continue
		}
		if status, err := Ask(state, task, Request{}); err != nil {
			silent(err)
		} else {
			found = append(found, status)
		}
	}
	return found, err
}

// Nearest keeps the tasks whose workspace holds the current folder and, if any
// of them has the port, only those.
func Nearest(tasks []Status, port uint16) []Status {
	dir, _ := os.Getwd()
	dir = operator.Resolve(dir)
	tasks = slices.DeleteFunc(tasks, func(t Status) bool { return !operator.Within(t.Workspace, dir) })
	serving := slices.DeleteFunc(slices.Clone(tasks), func(t Status) bool {
		return !slices.ContainsFunc(t.Ports, func(p Port) bool { return p.Inside == port })
	})
	if len(serving) > 0 {
		return serving
	}
	return tasks
}
