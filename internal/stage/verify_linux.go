package stage

import (
	"bufio"
	"compress/zlib"
	"crypto/sha1" //nolint:gosec // git's choice
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"linde.example/linde/internal/action"
	"linde.example/linde/internal/display"
)

// verifyObjects checks that each object has the content that its name promises.
// Git trusts its own store, so a false one would stand in for a file of any commit, past or future.
func (s *Stage) verifyObjects(git Git, changes []change) error {
	for _, c := range changes {
		var err error
		switch file := s.upper(c.path); {
		case !c.object || !c.new.isFile():
		case filepath.Ext(file) == "":
			err = verifyLoose(file)
		case filepath.Ext(file) == ".pack":
			format := "sha1"
			if len(filepath.Base(file)) == len("pack-.pack")+2*sha256.Size {
				format = "sha256"
			}
			_, err = git(filepath.Dir(filepath.Dir(file)), "", "index-pack", "--verify", "--object-format="+format, file)
		}
		if err != nil {
			return action.WithHint(fmt.Errorf("nothing was changed, because the staged %s does not pass as git's: %w", s.name(c.path), err),
				"apply the working files by name, or remove it with `linde run --stage -- rm -f "+display.Word(c.path)+"`")
		}
	}
	return nil
}

func verifyLoose(path string) error {
	f, err := open(path, unix.O_RDONLY)
	if err != nil {
		return err
	}
	defer f.Close()
	id, sum := filepath.Base(filepath.Dir(path))+filepath.Base(path), sha1.New() //nolint:gosec // git's choice
	if len(id) == 2*sha256.Size {
		sum = sha256.New()
	}
	packed := bufio.NewReader(f)
	content, err := zlib.NewReader(packed)
	if err == nil {
		_, err = io.Copy(sum, content) //nolint:gosec // nothing is kept
	}
	if _, end := packed.ReadByte(); err == nil && (end == nil || fmt.Sprintf("%x", sum.Sum(nil)) != id) {
		err = errors.New("its content does not match its name")
	}
	return err
}

// verifyHistory checks that no ref would lead to a missing object.
func (s *Stage) verifyHistory(git Git, changes []change) error {
	// The git that is asked would not know where a newly shallow history ends.
	if slices.ContainsFunc(changes, func(c change) bool { return c.path == s.workspace.CommonDir+"/shallow" }) {
		return nil
	}
	var tips []string
	for _, m := range s.movesAmong(changes) {
		tips = append(tips, m.to)
	}
	if tips == nil {
		return nil
	}
	if _, err := s.walk(git, tips, s.outsideValues(), "rev-list", "--objects", "--quiet", "--missing=allow-promisor"); err != nil {
		return action.WithHint(fmt.Errorf("nothing was changed, because git cannot read all of the staged commits: %w", err),
			"look with `linde run --stage -- git fsck`; apply the working files by name, or everything with `linde apply --force`")
	}
	return nil
}

// isNewObject reports whether a staged file adds to a store. It leaves out indexes of
// the whole store, such as the commit graph, and whatever would describe a pack of the operator's.
func (s *Stage) isNewObject(path, name string) bool {
	dir, base := filepath.Split(strings.TrimPrefix(name, "objects/"))
	if dir != "pack/" {
		return len(dir) == 3 && isObjectID(dir[:2]+base)
	}
	stem := strings.TrimSuffix(path, filepath.Ext(base))
	isNew := func(file string) bool {
		n, _ := lstat(s.upper(file))
		return n.isFile() && !exists(file)
	}
	return strings.HasPrefix(base, "pack-") && slices.Contains([]string{".pack", ".idx", ".promisor", ".mtimes"}, filepath.Ext(base)) &&
		isNew(stem+".pack") && isNew(stem+".idx")
}
