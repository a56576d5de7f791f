package policy

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
)

// maxFileSize is far above any policy that a person keeps.
const maxFileSize = 256 << 10

// readFlags keep the opening of a FIFO from waiting for a writer.
const readFlags = os.O_RDONLY | syscall.O_NONBLOCK

type opener func(file string) (*os.File, error)

// absent reports whether nothing has that name. A dangling link or a closed
// folder is not absent: it may hide rules, so reading it must fail.
func absent(file string) bool {
	_, err := os.Lstat(file)
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR)
}

// openAny also takes a pipe, as in --policy <(generate).
func openAny(file string) (*os.File, error) { return os.Open(file) }

func openRegular(file string) (*os.File, error) { return regular(os.OpenFile(file, readFlags, 0)) }

// openBeneath follows no link out of the file's folder.
func openBeneath(file string) (*os.File, error) {
	root, err := os.OpenRoot(filepath.Dir(file))
	if err != nil {
		return nil, err
	}
	defer root.Close()
	return regular(root.OpenFile(filepath.Base(file), readFlags, 0))
}

func regular(f *os.File, err error) (*os.File, error) {
	if err != nil {
		return nil, err
	}
	if info, err := f.Stat(); err != nil || !info.Mode().IsRegular() {
		f.Close()
		return nil, errors.New("it is not a regular file")
	}
	return f, nil
}

func readFile(file string, open opener) ([]byte, error) {
	f, err := open(file)
	if err != nil {
		return nil, errUnreadable(file, err)
	}
	defer f.Close()
	text, err := io.ReadAll(io.LimitReader(f, maxFileSize+1))
	if err != nil {
		return nil, errUnreadable(file, err)
	}
	if len(text) > maxFileSize {
		return nil, errUnreadable(file, fmt.Errorf("it is larger than %d KiB", maxFileSize>>10))
	}
	return text, nil
}

func errUnreadable(file string, err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	}
	return fmt.Errorf("%s: cannot read the policy: %w", file, err)
}
