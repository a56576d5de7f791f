package secret

import (
	"bytes"
	"crypto/sha1"
	"encoding/binary"
	"encoding/pem"
	"fmt"
	"slices"
)

// Java reads no variable for its roots, short of one that makes every JVM print a
// line. So its own file is covered with one in the JKS format, which every version reads.
const (
	jksHeader    = "\xfe\xed\xfe\xed\x00\x00\x00\x02"
	jksTrusted   = 2
	jksPassword  = "\x00c\x00h\x00a\x00n\x00g\x00e\x00i\x00t" // the well-known default, in UTF-16
	jksWhitener  = "Mighty Aphrodite"
	jksEntriesAt = len(jksHeader) + 4
)

// JavaStore returns the content of store with authority added. A store in another
// format than JKS gives way to the roots that other clients get.
func (t *Trust) JavaStore(store string, authority []byte) []byte {
	var count uint32
	var entries []byte
	if old, _ := readRegular(store, maxBundle); bytes.HasPrefix(old, []byte(jksHeader)) && len(old) >= jksEntriesAt+sha1.Size {
		count, entries = binary.BigEndian.Uint32(old[len(jksHeader):]), old[jksEntriesAt:len(old)-sha1.Size]
	} else {
		authority = slices.Concat(authority, t.bundle)
	}
	for block, rest := pem.Decode(authority); block != nil; block, rest = pem.Decode(rest) {
		count++
		entries = binary.BigEndian.AppendUint32(entries, jksTrusted)
		entries = appendJavaText(entries, fmt.Sprint("linde-", count))
		entries = binary.BigEndian.AppendUint64(entries, 0) // when it was added
		entries = appendJavaText(entries, "X.509")
		entries = append(binary.BigEndian.AppendUint32(entries, uint32(len(block.Bytes))), block.Bytes...)
	}
	content := append(binary.BigEndian.AppendUint32([]byte(jksHeader), count), entries...)
	sum := sha1.Sum(append([]byte(jksPassword+jksWhitener), content...))
	return append(content, sum[:]...)
}

func appendJavaText(to []byte, text string) []byte {
	return append(binary.BigEndian.AppendUint16(to, uint16(len(text))), text...)
}
