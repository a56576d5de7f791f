package receipt

import (
	"crypto/ed25519"
	"crypto/rand"
	"encoding/base64"
	"errors"
	"strings"

	"golang.org/x/mod/sumdb/note"
)

const privatePrefix = "PRIVATE+KEY+"

// A Signer signs bundles.
type Signer struct {
	signer note.Signer
	Public string
}

// NewPrivateKey returns a key for ParseSigner.
func NewPrivateKey() (string, error) {
	private, _, err := generateKey()
	return private, err
}

func generateKey() (private, public string, err error) {
	return note.GenerateKey(rand.Reader, "linde/"+randomHex(8))
}

// ParseSigner reads a private key. No error quotes any of it.
func ParseSigner(private string) (*Signer, error) {
	private = strings.TrimSpace(strings.TrimPrefix(private, "\ufeff"))
	signer, err := note.NewSigner(private)
	if err != nil {
		return nil, errors.New("not a private key")
	}
	// NewSigner has checked the form: PRIVATE+KEY+name+hash+base64(algorithm, seed).
	seed, err := base64.StdEncoding.DecodeString(strings.SplitN(private, "+", 5)[4])
	if err != nil {
		return nil, err
	}
	public, err := note.NewEd25519VerifierKey(signer.Name(), ed25519.PublicKey(ed25519.NewKeyFromSeed(seed[1:])[ed25519.SeedSize:]))
	return &Signer{signer: signer, Public: public}, err
}

// Signer returns the record's own key, which signs its checkpoints.
func (s *Store) Signer() (*Signer, error) {
	if _, err := s.signer(); err != nil {
		return nil, err
	}
	key, err := s.readKey(signingKeyName, 2)
	if err != nil {
		return nil, err
	}
	return ParseSigner(key[0])
}
