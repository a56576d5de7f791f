package web

import (
	"os"
	"testing"

	"linde.example/linde/internal/operator"
	"linde.example/linde/internal/stage"
	"linde.example/linde/internal/testkit"
	"linde.example/linde/internal/workspace"
)

func TestStageIsShownAsText(t *testing.T) {
	s := newSite(t)
	p := s.open(s.URL())
	p.click(`nav a[href="#stage"]`)
	p.says("Nothing is staged")

	dirs := operator.Dirs{Home: s.Home, State: s.State()}
	w, err := workspace.Find(s.Repo, dirs)
	testkit.Must(t, err)
	defer w.Close()
	opened, err := stage.Open(dirs, w)
	testkit.Must(t, err)
	layers, err := opened.Begin()
	testkit.Must(t, err)
	upper := layers[0].Dir + "/upper/"
	s.Write(upper+"README.md", "# test\n<img src=x>\u202e\n")
	s.Write(upper+".envrc", "export A=1\n")
	testkit.Must(t, os.Symlink("/etc", upper+"out"))
	opened.Close()

	p.click(`[data-key="again"]`)
	p.says("Look at these first", "direnv acts on it", "is a link to /etc", `+<img src=x>\u202e`)
	p.has("main img", 0)
	p.look("stage")
}
