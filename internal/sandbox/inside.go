package sandbox

import (
	"os"
	"syscall"
)

const emptyFolder = Runtime + "/empty.d"

// receiveErrors is Linux's IP_RECVERR. A Landlock sandbox's filter grants it unseen, even where there is no socket.
const receiveErrors = 11

// Inside reports whether this process runs in a sandbox. It serves to explain
// a refusal; nothing is safe because of it.
func Inside() bool {
	_, err := os.Stat(emptyFolder)
	return err == nil || syscall.SetsockoptInt(-1, syscall.IPPROTO_IP, receiveErrors, 0) == nil
}
