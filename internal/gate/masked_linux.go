package gate

import "linde.example/linde/internal/watch"

// maskedFiles names the real workspace's .env files. The watch remembers them in the lab, not in the operator's state.
func (l *lab) maskedFiles() ([]string, error) { return watch.Secrets(l.real.Workspace, l.dirs) }
