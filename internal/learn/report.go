package learn

import (
	"context"
	"errors"
	"io"
	"os"
	"os/exec"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"linde.example/linde/internal/catalog"
)

const (
	// TimeLimit is how long a Runner lets its process live.
	TimeLimit = 10 * time.Minute
	maxReport = 64 << 20
)

// A Runner runs, to its end, a process that calls Report with its standard output.
type Runner func(stdio [3]*os.File) error

// Environment is what a probed program gets beyond PATH and HOME: plain, wide, English help.
func Environment() []string {
	return []string{
		"LC_ALL=C.UTF-8", "TERM=dumb", "NO_COLOR=1", "COLUMNS=200", "PAGER=cat", "DO_NOT_TRACK=1",
		"GOGC=off", "GOMEMLIMIT=256MiB", // a large Go program starts a fifth sooner without collecting
	}
}

// Unconfined is the Runner for a system without a sandbox. It withholds the
// operator's environment and HOME, but neither their files nor the network.
func Unconfined(argv []string) Runner {
	return func(stdio [3]*os.File) error {
		home, err := os.MkdirTemp("", "linde-learn-")
		if err != nil {
			return err
		}
		defer os.RemoveAll(home)
		ctx, cancel := context.WithTimeout(context.Background(), TimeLimit)
		defer cancel()
		cmd := exec.CommandContext(ctx, argv[0], argv[1:]...)
		cmd.Dir, cmd.Env = home, append(Environment(), "HOME="+home, "PATH="+os.Getenv("PATH"))
		cmd.Stdin, cmd.Stdout, cmd.Stderr = stdio[0], stdio[1], stdio[2]
		return cmd.Run()
	}
}

// A report is one message from the sandbox: progress, or the end.
type report struct {
	Done, Found int
	Tree        *Tree  `json:",omitempty"`
	Failure     string `json:",omitempty"`
}

// Report walks the program at path and writes what it finds to out. It runs
// the program many times, and so belongs inside the sandbox.
func Report(ctx context.Context, path string, out io.Writer) error {
	encoder := jsontext.NewEncoder(out, jsontext.AllowInvalidUTF8(true))
	tree, err := Walk(ctx, catalog.ProgramName(path), probeOf(path), func(done, found int) {
		_ = json.MarshalEncode(encoder, report{Done: done, Found: found}) // a broken pipe fails the last write too
	})
	if err != nil {
		return json.MarshalEncode(encoder, report{Failure: err.Error()})
	}
	return json.MarshalEncode(encoder, report{Tree: tree})
}

// receive runs Report elsewhere, and returns its tree.
func receive(run Runner, progress func(done, found int)) (*Tree, error) {
	null, err := os.OpenFile(os.DevNull, os.O_RDWR, 0)
	if err != nil {
		return nil, err
	}
	defer null.Close()
	reader, writer, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	ended := make(chan error)
	go func() {
		err := run([3]*os.File{null, writer, null})
		writer.Close()
		ended <- err
	}()
	tree, err := readReports(reader, progress)
	reader.Close() // a writer that goes on is ended by its broken pipe
	if runErr := <-ended; runErr != nil && errors.Is(err, errCutShort) {
		return nil, runErr
	}
	return tree, err
}

var errCutShort = errors.New("the walk broke off, or passed its limit of time or size")

// readReports trusts nothing that it reads: the program shares a sandbox with the writer.
func readReports(from io.Reader, progress func(done, found int)) (*Tree, error) {
	decoder := jsontext.NewDecoder(io.LimitReader(from, maxReport))
	for {
		var r report
		switch err := json.UnmarshalDecode(decoder, &r); {
		case err != nil:
			return nil, errCutShort
		case r.Failure != "":
			return nil, errors.New(clip(r.Failure))
		case r.Tree != nil:
			return r.Tree, nil
		}
		progress(r.Done, r.Found)
	}
}
