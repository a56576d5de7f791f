package workspace

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"sort"
	"strings"
	"syscall"
)

// Bounds on the special files of one workspace, folders included.
const (
	MaxSpecialFiles = 10_000
	MaxSpecialBytes = 256 << 20
	maxSpecialDepth = 16
)

// A SpecialFile is one that exists.
type SpecialFile struct {
	Name    string // slash-separated, from Root
	Special Special
	Digest  string // "sha256:…" of the content; of the link's text or the size, if Err is set
	Err     error  // why it cannot be read: it leads out, is too large, or is no regular file
}

// SpecialFiles is SpecialFilesIn for the root, as it was at the first call.
func (w *Workspace) SpecialFiles() ([]SpecialFile, error) {
	if w.root == nil {
		return nil, nil
	}
	return w.rootSpecials()
}

// SpecialFilesIn returns the special files of one folder, in a fixed order. It
// looks each name up as its reader would, and walks only the listed folders.
// Past the bounds it returns what it has, and an error.
func (w *Workspace) SpecialFilesIn(folder string) ([]SpecialFile, error) {
	list := specialList{workspace: w, depth: strings.Count(folder, "/")}
	absent := ""
	for _, special := range Specials {
		top, _, _ := strings.Cut(special.Path, "/")
		if top == absent {
			continue
		}
		if _, err := w.root.Lstat(path.Join(folder, top)); err != nil {
			absent = top
		} else if err := list.add(path.Join(folder, special.Path), special); err != nil {
			return list.files, err
		}
	}
	return list.files, nil
}

// SpecialFilesAt is SpecialFilesIn for one kind of file.
func (w *Workspace) SpecialFilesAt(folder string, special Special) ([]SpecialFile, error) {
	list := specialList{workspace: w, depth: strings.Count(folder, "/")}
	err := list.add(path.Join(folder, special.Path), special)
	return list.files, err
}

// ReadSpecial returns a file as SpecialFilesIn lists it, and its content.
func (w *Workspace) ReadSpecial(name string) (SpecialFile, []byte) {
	content, err := w.ReadFile(name)
	if err == nil {
		return SpecialFile{Name: name, Digest: DigestOf(content)}, content
	}
	target, _ := w.root.Readlink(name)
	standIn := []byte("unread\x00" + target)
	if info, err := w.root.Stat(name); err == nil {
		standIn = fmt.Append(standIn, info.Size())
	}
	return SpecialFile{Name: name, Digest: DigestOf(standIn), Err: err}, nil
}

// StartFolders returns the folders from the root, ".", down to the one that
// Find was given. A host started there loads the special files of each.
func (w *Workspace) StartFolders() (folders []string) {
	if w.root == nil {
		return nil
	}
	for folder := w.start; folder != "."; folder = path.Dir(folder) {
		folders = append(folders, folder)
	}
	folders = append(folders, ".")
	slices.Reverse(folders)
	return folders
}

type specialList struct {
	workspace      *Workspace
	files          []SpecialFile
	visited, bytes int
	depth          int // of the folder
}

func (l *specialList) add(name string, special Special) error {
	if l.visited++; l.visited > MaxSpecialFiles || l.bytes > MaxSpecialBytes || strings.Count(name, "/") > l.depth+maxSpecialDepth {
		return fmt.Errorf("%s: more than %d instruction and config files, %d MiB of them, or %d folders deep",
			special.Path, MaxSpecialFiles, MaxSpecialBytes>>20, maxSpecialDepth)
	}
	info, err := l.workspace.root.Stat(name)
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) {
		return nil
	}
	if err == nil && info.IsDir() {
		return l.addFolder(name, special)
	}
	file, content := l.workspace.ReadSpecial(name)
	file.Special = special
	l.bytes += len(content)
	l.files = append(l.files, file)
	return nil
}

func (l *specialList) addFolder(name string, special Special) error {
	dir, err := l.workspace.Open(name)
	if err != nil {
		return err
	}
	children, _ := dir.Readdirnames(MaxSpecialFiles)
	dir.Close()
	slices.Sort(children)
	for _, child := range children {
		if child == "node_modules" || child == ".git" {
			continue
		}
		if err := l.add(name+"/"+child, special); err != nil {
			return err
		}
	}
	return nil
}

// Digest identifies the repository's state: HEAD, the checksum that git stored
// in its index, and the special files. It does not cover other unstaged changes.
func (w *Workspace) Digest() string {
	text := fmt.Appendf(nil, "linde repository v1\nhead %q\nindex %x\n", w.head(), w.index.trailer())
	files, err := w.SpecialFiles()
	for _, file := range files {
		text = fmt.Appendf(text, "file %q %s\n", file.Name, file.Digest)
	}
	if err != nil {
		text = append(text, "incomplete\n"...)
	}
	return DigestOf(text)
}

// DigestOf returns "sha256:" and the hash of content.
func DigestOf(content []byte) string {
	sum := sha256.Sum256(content)
	return "sha256:" + hex.EncodeToString(sum[:])
}

// head returns HEAD and, if that names a branch, its commit.
func (w *Workspace) head() string {
	if w.GitDir == "" {
		return ""
	}
	head := strings.TrimSpace(string(readAt(w.GitDir, "HEAD")))
	ref, symbolic := strings.CutPrefix(head, "ref: ")
	if !symbolic {
		return head
	}
	if ref == "refs/heads/.invalid" { // the reftable format: its list of tables changes with every ref
		return string(readAt(w.GitDir, "reftable/tables.list")) + string(readAt(w.CommonDir, "reftable/tables.list"))
	}
	if commit := readAt(w.CommonDir, ref); commit != nil {
		return ref + " " + string(bytes.TrimSpace(commit))
	}
	return ref + " " + packedRef(w.CommonDir, ref)
}

// packedRef bisects packed-refs, which git keeps sorted and which can be huge.
func packedRef(commonDir, ref string) string {
	file, info, err := openAt(commonDir, "packed-refs")
	if err != nil {
		return ""
	}
	defer file.Close()
	window := make([]byte, 2048)
	// after returns the first whole record past offset. The first line is a header.
	after := func(offset int) (commit, name string) {
		n, _ := file.ReadAt(window, int64(offset))
		_, lines, _ := bytes.Cut(window[:n], []byte("\n"))
		for line := range bytes.Lines(lines) {
			if commit, name, ok := strings.Cut(string(line), " "); ok {
				return commit, strings.TrimSpace(name)
			}
		}
		return "", "\xff"
	}
	commit, name := after(sort.Search(int(info.Size()), func(offset int) bool {
		_, name := after(offset)
		return name >= ref
	}))
	if name != ref {
		return ""
	}
	return commit
}
