package sandbox

import "os"

const emptyFolder = Runtime + "/empty.d"

// Inside reports whether this process runs in a sandbox. It serves to explain
// a refusal; nothing is safe because of it.
func Inside() bool {
	_, err := os.Stat(emptyFolder)
	return err == nil
}
