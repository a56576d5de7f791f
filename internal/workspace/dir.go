package workspace

import (
	"cmp"
	"crypto/rand"
	"errors"
	"io/fs"
	"os"
	"slices"
	"strings"
)

// A Dir is a descriptor on a folder of the workspace that was reached through
// no link, so it is the one whose path was judged. Its methods take the name of
// one entry, and follow no link either.
type Dir struct{ root *os.Root }

// OpenDir opens a slash-separated path from Root. It fails if any part is a
// link, even one swapped in during the call.
func (w *Workspace) OpenDir(name string) (*Dir, error) { return w.descend(name, (*Dir).Sub) }

// MakeDir is OpenDir, and makes the parts that are missing.
func (w *Workspace) MakeDir(name string) (*Dir, error) {
	return w.descend(name, func(d *Dir, part string) (*Dir, error) {
		if err := d.root.Mkdir(part, 0o777); err != nil && !errors.Is(err, fs.ErrExist) {
			return nil, err
		}
		return d.Sub(part)
	})
}

func (w *Workspace) descend(name string, step func(*Dir, string) (*Dir, error)) (*Dir, error) {
	d := &Dir{w.root}
	for part := range strings.SplitSeq(name, "/") {
		next, err := step(d, part)
		if d.root != w.root {
			d.Close()
		}
		if err != nil {
			return nil, err
		}
		d = next
	}
	return d, nil
}

// Close releases the descriptor.
func (d *Dir) Close() { _ = d.root.Close() }

// Sub opens a folder in d.
func (d *Dir) Sub(name string) (*Dir, error) {
	named, err := d.root.Lstat(name)
	if err != nil {
		return nil, err
	}
	root, err := d.root.OpenRoot(name + "/.")
	if err != nil {
		return nil, err
	}
	if info, err := root.Stat("."); err != nil || !os.SameFile(named, info) {
		root.Close()
		return nil, &fs.PathError{Op: "open", Path: name, Err: ErrNotRegular}
	}
	return &Dir{root}, nil
}

// Entries lists d in order of name.
func (d *Dir) Entries() ([]fs.DirEntry, error) {
	dir, _, err := open(d.root, ".")
	if err != nil {
		return nil, err
	}
	defer dir.Close()
	entries, err := dir.ReadDir(-1)
	slices.SortFunc(entries, func(a, b fs.DirEntry) int { return cmp.Compare(a.Name(), b.Name()) })
	return entries, err
}

// ReadFile returns the content of a regular file.
func (d *Dir) ReadFile(name string) ([]byte, error) {
	named, err := d.root.Lstat(name)
	if err != nil {
		return nil, err
	}
	file, info, err := open(d.root, name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	if !os.SameFile(named, info) || info.IsDir() {
		return nil, &fs.PathError{Op: "open", Path: name, Err: ErrNotRegular}
	}
	return readAll(file, info, name)
}

// Create makes a file. It fails if anything has that name, a dangling link included.
func (d *Dir) Create(name string, content []byte) error { return d.create(name, content, nil) }

// create gives the file the mode and owner of like, if there is one, before it holds anything.
func (d *Dir) create(name string, content []byte, like fs.FileInfo) error {
	mode := fs.FileMode(0o666)
	if like != nil {
		mode = like.Mode().Perm()
	}
	file, err := d.root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return err
	}
	if like != nil {
		keepOwner(file, like)
		err = file.Chmod(mode) // the umask has no say
	}
	if err == nil {
		_, err = file.Write(content)
	}
	if err = errors.Join(err, file.Close()); err != nil {
		_ = d.root.Remove(name)
	}
	return err
}

// Replace puts a new file in the place of a regular one, in one step. Other
// hard links to the old file, which may lie outside, keep the old content.
func (d *Dir) Replace(name string, content []byte) error {
	old, err := d.root.Lstat(name)
	switch {
	case err != nil:
		return err
	case !old.Mode().IsRegular():
		return &fs.PathError{Op: "replace", Path: name, Err: ErrNotRegular}
	case old.Mode()&0o200 == 0:
		return &fs.PathError{Op: "replace", Path: name, Err: fs.ErrPermission}
	}
	draft := ".linde-" + rand.Text()
	if err := d.create(draft, content, old); err != nil {
		return err
	}
	if err = d.root.Rename(draft, name); err != nil {
		_ = d.root.Remove(draft)
	}
	return err
}

// Remove deletes a file, a link or an empty folder.
func (d *Dir) Remove(name string) error { return d.root.Remove(name) }
