package receipt

import (
	"bufio"
	"bytes"
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"hash"
	"io"
	"strings"

	"golang.org/x/mod/sumdb/note"

	"linde.example/linde/internal/action"
)

// What a bundle may make its reader keep. The report and the logs are only streamed.
const (
	maxBundleLedger   = 256 << 20 // about a million tasks
	maxBundlePolicy   = 32 << 20
	maxBundlePolicies = 100_000
	maxHeading        = 128
)

// ErrUnvouched is the error for a bundle that agrees with itself, when no key was given.
var ErrUnvouched = errors.New("it agrees with the key inside it, which proves nothing: whoever changes a bundle can sign it again")

// A BundleReport is what a bundle was found to hold.
type BundleReport struct {
	Signer string // the key's name
	Tasks  int
	Lines  int64
	Others int // tasks that its ledger lists, and that were left out
	Pruned int
}

// VerifyBundle checks a bundle against a public key and, unless it is empty, an
// earlier checkpoint. It reads the bundle once, as hostile input, and writes nothing.
func VerifyBundle(r io.Reader, public, earlier string) (*BundleReport, error) {
	public = strings.TrimSpace(public)
	if strings.HasPrefix(public, privatePrefix) {
		return nil, action.WithHint(errors.New("the key given is a private one"), "`linde export key` prints the public key")
	}
	verifier, err := note.NewVerifier(public)
	if err != nil && public != "" {
		return nil, action.WithHint(errors.New("the key given is not a public key"), "`linde export key` prints one, on one line")
	}
	b := &bundleReader{in: bufio.NewReaderSize(r, 64<<10), sum: sha256.New()}
	if err := b.start(); err != nil {
		return nil, err
	}
	recordKey, ledger, x, err := b.ledger()
	if err != nil {
		return nil, err
	}
	report, err := b.tasks(x)
	if err != nil {
		return nil, err
	}
	if err := b.signature(public); err != nil {
		return nil, err
	}
	if earlier != "" {
		if err := continues(bytes.NewReader(ledger), earlier, recordKey); err != nil {
			return nil, err
		}
	}
	if public == "" {
		return nil, action.WithHint(ErrUnvouched, "get the signer's public key by another way, and pass --key FILE")
	}
	report.Signer = verifier.Name()
	return report, nil
}

// A bundleReader reads one section at a time, and hashes all that it passes.
type bundleReader struct {
	in      *bufio.Reader
	sum     hash.Hash
	pending []byte // read from in, and not yet handed on
	midLine bool
}

// Read ends at the next heading.
func (b *bundleReader) Read(p []byte) (n int, err error) {
	if len(b.pending) == 0 {
		if !b.midLine && b.at("") {
			return 0, io.EOF
		}
		if b.pending, err = b.in.ReadSlice('\n'); len(b.pending) == 0 {
			return 0, err
		}
		b.midLine = err != nil
		b.sum.Write(b.pending)
	}
	n = copy(p, b.pending)
	b.pending = b.pending[n:]
	return n, nil
}

// at reports whether the next line is a heading that starts so.
func (b *bundleReader) at(name string) bool {
	next, _ := b.in.Peek(len(headingMark) + len(name)) // an error comes again with the next read
	return string(next) == headingMark+name
}

// heading passes the heading that at has found, and returns what follows name in it.
func (b *bundleReader) heading(name string) (string, error) {
	line, err := b.in.ReadSlice('\n')
	if err != nil || len(line) > maxHeading {
		return "", errors.New("a heading is too long, or cut short")
	}
	b.sum.Write(line)
	return string(line[len(headingMark)+len(name) : len(line)-1]), nil
}

func (b *bundleReader) enter(name string) error {
	if !b.at(name + "\n") {
		return fmt.Errorf("its %s section is missing or out of place: the bundle was cut short or changed", name)
	}
	_, err := b.heading(name)
	return err
}

func (b *bundleReader) content(name string, limit int64) ([]byte, error) {
	content, err := io.ReadAll(io.LimitReader(b, limit+1))
	if int64(len(content)) > limit {
		return nil, fmt.Errorf("its %s section is longer than %d KiB", name, limit>>10)
	}
	return content, err
}

func (b *bundleReader) section(name string, limit int64) ([]byte, error) {
	if err := b.enter(name); err != nil {
		return nil, err
	}
	return b.content(name, limit)
}

// start passes the header and the report.
func (b *bundleReader) start() error {
	line, err := b.in.ReadSlice('\n')
	switch text := string(line); {
	case err != nil && !errors.Is(err, io.EOF) && !errors.Is(err, bufio.ErrBufferFull):
		return err
	case text == bundleHeader:
	case strings.Join(strings.Fields(strings.TrimPrefix(text, "\ufeff")), " ")+"\n" == bundleHeader:
		return action.WithHint(errors.New("it was saved again as text, with a byte order mark or other line ends"), "copy the bundle byte for byte")
	case strings.HasPrefix(text, bundleLabel):
		return action.WithHint(errors.New("this linde cannot read that version of the bundle format"), "use a newer linde")
	default:
		return errors.New("not a bundle from `linde export`")
	}
	b.sum.Write(line)
	if err := b.enter(reportSection); err != nil {
		return err
	}
	_, err = io.Copy(io.Discard, b)
	return err
}

// ledger reads the ledger and its checkpoint. The record's key is only as good
// as the signature that is still to come.
func (b *bundleReader) ledger() (recordKey string, ledger []byte, x *index, err error) {
	key, keyErr := b.section(recordKeySection, maxNote)
	signed, signedErr := b.section(checkpointSection, maxNote)
	ledger, ledgerErr := b.section(ledgerSection, maxBundleLedger)
	if err := cmp.Or(keyErr, signedErr, ledgerErr); err != nil {
		return "", nil, nil, err
	}
	recordKey, x = strings.TrimSpace(string(key)), newIndex()
	if x.checkpoint, err = openCheckpoint(signed, recordKey); err != nil {
		return "", nil, nil, fmt.Errorf("its checkpoint cannot be trusted: %w", err)
	}
	return recordKey, ledger, x, x.readSigned(ledger)
}

// tasks reads the logs, and the policies that they name.
func (b *bundleReader) tasks(x *index) (*BundleReport, error) {
	report, policies := &BundleReport{Others: len(x.tasks), Pruned: x.prunedTasks()}, map[string]bool{}
	for ; b.at(taskSection); report.Tasks++ {
		id, err := b.heading(taskSection)
		if err != nil {
			return nil, err
		}
		task := x.byID[id]
		if task == nil || len(task.seals) == 0 {
			return nil, fmt.Errorf("task %q has no seal in the ledger, or comes twice", id)
		}
		delete(x.byID, id)
		lines, err := checkSealed(b, task, policies)
		if err != nil {
			return nil, fmt.Errorf("task %s: %w", id, err)
		}
		if report.Lines += lines; !task.pruned {
			report.Others--
		}
	}
	for b.at(policySection) {
		digest, err := b.heading(policySection)
		if err != nil {
			return nil, err
		}
		document, err := b.content("policy", maxBundlePolicy)
		if err != nil {
			return nil, err
		}
		if !policies[digest] || digestOf(bytes.TrimSuffix(document, []byte("\n"))) != digest {
			return nil, fmt.Errorf("policy %q was changed, or no receipt names it", digest)
		}
		delete(policies, digest)
	}
	if len(policies) > 0 {
		return nil, errors.New("a policy that receipts refer to is missing")
	}
	return report, nil
}

// signature checks the bundle's end with the public key or, lacking one, with its own.
func (b *bundleReader) signature(public string) error {
	line, err := b.section(signerSection, maxNote)
	if err != nil {
		return err
	}
	claimed, want := strings.TrimSpace(string(line)), signedText(b.sum.Sum(nil))
	signature, err := b.section(signatureSection, maxNote)
	if err != nil {
		return err
	}
	if public != "" && claimed != public {
		return errors.New("it was not signed with the key given")
	}
	// A note may carry signatures by unknown keys, which would be room for unsigned text.
	text, err := openNote(signature, claimed)
	if err != nil || text != want || bytes.Count(signature[len(text):], []byte("\n")) != 2 || b.at("") {
		return errors.New("it was changed after it was signed")
	}
	return nil
}
