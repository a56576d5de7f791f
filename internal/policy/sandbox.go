package policy

import "fmt"

// parseSandbox reports whether a backend's name is Landlock's.
func parseSandbox(name string) (bool, error) {
	if name != "namespaces" && name != "landlock" {
		return false, fmt.Errorf("%q is not one of namespaces, landlock", name)
	}
	return name == "landlock", nil
}

// sandbox settles the backend. Landlock holds less, so the operator has to ask for it, and any layer can forbid it.
func (s *settlement) sandbox() {
	s.Landlock = least(s, nil, func(l *layer) *setting[bool] {
		if l.name == Repository && l.landlock != nil && l.landlock.value {
			return nil
		}
		return l.landlock
	}, falseFirst)
	for _, l := range s.policy.layers() {
		if l.name == Repository && l.landlock != nil && l.landlock.value && !s.Landlock {
			s.narrow(l.landlock.origin, leftOut, reasonNoGrants)
		}
	}
}
