package host

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"linde.example/linde/internal/operator"
)

// maxSettings bounds a settings file.
const maxSettings = 16 << 20

// A location is a file as a name beneath a folder, out of which no link is followed.
type location struct{ dir, name string }

// locate follows the user's own links, as into a folder of dotfiles, and refuses a repository's.
func (g *Guard) locate(path string) (location, error) {
	if own := g.Host.userDir(g.Home); operator.Within(g.Project, path) && !operator.Within(own, g.Project) {
		for at := path; at != g.Project; at = filepath.Dir(at) {
			if _, err := os.Readlink(at); err == nil {
				return location{}, fmt.Errorf("%s is a link, and a repository's links are not followed", at)
			}
		}
		return beneath(g.Project, path), nil
	}
	path = operator.Follow(path)
	dir := filepath.Dir(path)
	for missing(dir) {
		dir = filepath.Dir(dir)
	}
	return beneath(dir, path), nil
}

func beneath(dir, path string) location {
	return location{dir, strings.TrimLeft(path[len(dir):], string(filepath.Separator))}
}

func missing(path string) bool {
	_, err := os.Lstat(path)
	return errors.Is(err, fs.ErrNotExist) && path != filepath.Dir(path)
}

// content is a file's text, or its absence.
type content struct {
	text   string
	exists bool
}

func (g *Guard) load(path string) (content, error) {
	at, err := g.locate(path)
	if err != nil {
		return content{}, err
	}
	root, err := os.OpenRoot(at.dir)
	if err != nil {
		return content{}, err
	}
	defer root.Close()
	switch info, err := root.Stat(at.name); {
	case errors.Is(err, fs.ErrNotExist):
		return content{}, nil
	case err != nil:
		return content{}, err
	case !info.Mode().IsRegular() || info.Size() > maxSettings:
		return content{}, fmt.Errorf("it is not a regular file of at most %d MiB", maxSettings>>20)
	}
	text, err := root.ReadFile(at.name)
	return content{string(text), true}, err
}

func (g *Guard) read(path string) string {
	c, _ := g.load(path)
	return c.text
}

// store puts after in the place of before, in one step.
func (g *Guard) store(path string, before, after content) error {
	if now, err := g.load(path); err != nil || now != before {
		return cmp.Or(err, errors.New("another program changed it meanwhile"))
	}
	at, err := g.locate(path)
	if err != nil {
		return err
	}
	root, err := os.OpenRoot(at.dir)
	if err != nil {
		return err
	}
	defer root.Close()
	mode, dirMode := fs.FileMode(0o644), fs.FileMode(0o755)
	if operator.Within(g.Records, path) {
		mode, dirMode = 0o600, 0o700
	}
	if info, err := root.Stat(at.name); err == nil {
		if mode = info.Mode().Perm(); mode&0o200 == 0 {
			return errors.New("it is read-only")
		}
	}
	if !after.exists {
		return root.Remove(at.name)
	}
	// Whatever the umask, every user must be able to read managed settings.
	made := missingDirs(filepath.Join(at.dir, at.name))
	if err := root.MkdirAll(filepath.Dir(at.name), dirMode); err != nil {
		return err
	}
	for _, dir := range made {
		if g.Scope == Managed {
			err = cmp.Or(err, root.Chmod(beneath(at.dir, dir).name, dirMode))
		}
	}
	return cmp.Or(err, replace(root, at.name, after.text, mode))
}

func replace(root *os.Root, name, text string, mode fs.FileMode) error {
	temporary := name + "." + rand.Text()[:8] + ".tmp"
	out, err := root.OpenFile(temporary, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return err
	}
	defer root.Remove(temporary) //nolint:errcheck // gone already, unless a step failed
	_, err = io.WriteString(out, text)
	if err := cmp.Or(err, out.Chmod(mode), out.Sync(), out.Close()); err != nil {
		return err
	}
	return root.Rename(temporary, name)
}

// missingDirs returns the folders that path needs, outermost first.
func missingDirs(path string) (dirs []string) {
	for dir := filepath.Dir(path); missing(dir); dir = filepath.Dir(dir) {
		dirs = append(dirs, dir)
	}
	slices.Reverse(dirs)
	return dirs
}
