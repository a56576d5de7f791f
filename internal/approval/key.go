package approval

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strconv"
	"strings"
)

const (
	keyName   = "key"
	keyHeader = "linde approval key version 1\n"
)

// A key makes digests against which a reader of receipts cannot test a guess.
// It also encrypts arguments, which a person must see but which may hold a
// secret that no search of the disk should turn up.
type key []byte

// key reads the key, or makes it. The folder must be locked.
func (s *Store) key() (key, error) {
	content, err := os.ReadFile(s.path(keyName))
	if errors.Is(err, fs.ErrNotExist) {
		content = []byte(keyHeader + randomHex(32) + "\n")
		err = s.put(keyName, content)
	}
	if err != nil {
		return nil, err
	}
	secret, ok := strings.CutPrefix(string(content), keyHeader)
	if !ok || len(secret) < 64 {
		return nil, fmt.Errorf("%s is not a key that this version of linde can read", s.path(keyName))
	}
	return key(secret), nil
}

func randomHex(bytes int) string {
	b := make([]byte, bytes)
	rand.Read(b)
	return hex.EncodeToString(b)
}

// A message is lists of values, laid out so that no two run together.
type message []byte

func (m message) list(values ...string) message {
	m = binary.AppendUvarint(m, uint64(len(values)))
	for _, value := range values {
		m = append(binary.AppendUvarint(m, uint64(len(value))), value...)
	}
	return m
}

// name is a short, unkeyed digest, for file names and ids.
func name(values ...string) string {
	sum := sha256.Sum256(message(nil).list(values...))
	return hex.EncodeToString(sum[:16])
}

func (k key) sum(m message) []byte {
	mac := hmac.New(sha256.New, k)
	mac.Write(m)
	return mac.Sum(nil)
}

// digest is all that an approval binds. The task is not in it, so that a retry may come from a new one.
func (k key) digest(asker Asker, questions []Question) string {
	m := message(nil).list("request", asker.Workspace, asker.PolicyDigest)
	for _, q := range questions {
		a := q.Action
		m = m.list(string(a.Kind), a.Effect.String(), a.Target, a.Resolved, strconv.Itoa(int(a.Port)), strconv.FormatBool(a.Private), a.Method, a.Path, a.Secret)
		var flags, given []string
		for _, f := range a.Command.Flags {
			flags = append(flags, f.Names[0], f.Value)
		}
		for _, g := range circumstances(a) {
			given = append(given, g.Label, g.Text)
		}
		m = m.list(a.Command.Words...).list(flags...).list(a.Command.Operands...).list(a.Paths...).list(a.Hosts...).list(given...)
	}
	return "hmac-sha256:" + hex.EncodeToString(k.sum(m))
}

func (k key) cipher() cipher.AEAD {
	block, _ := aes.NewCipher(k.sum(message(nil).list("details"))) // the sum has a key's length
	aead, _ := cipher.NewGCMWithRandomNonce(block)
	return aead
}
