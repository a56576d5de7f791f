package secret

import (
	"errors"
	"fmt"
	"math"
	"net/http"
	"strconv"
	"strings"
)

// A byteRange is the part of a body that a client asked for. A range could cut
// a secret in two, so the server is asked for a margin around it, which is
// scrubbed with the rest and then dropped.
type byteRange struct {
	first, last int64 // a negative first counts from the end
}

// A window is the part of a reply's body that goes to the client.
type window struct{ skip, size int64 }

const noEnd = math.MaxInt64 / 2

// widenRange rewrites a request's range. Several ranges at once are dropped: a server may always send the whole.
func widenRange(h http.Header, margin int64) (asked *byteRange) {
	value := strings.Join(h["Range"], ",")
	if !strings.Contains(strings.ToLower(value), "bytes") {
		return nil // counts rows or items
	}
	h.Del("Range")
	from, to, found := strings.Cut(strings.TrimPrefix(value, "bytes="), "-")
	first, hasFirst := offset(from)
	last, hasLast := offset(to)
	switch {
	case hasFirst && hasLast && first <= last:
		value, asked = fmt.Sprintf("bytes=%d-%d", max(0, first-margin), last+margin), &byteRange{first, last}
	case hasFirst && found && to == "":
		value, asked = fmt.Sprintf("bytes=%d-", max(0, first-margin)), &byteRange{first, noEnd}
	case from == "" && last > 0:
		value, asked = fmt.Sprintf("bytes=-%d", last+margin), &byteRange{-last, noEnd}
	default:
		return nil
	}
	h.Set("Range", value)
	h.Set("Accept-Encoding", "identity")
	return asked
}

func offset(text string) (int64, bool) {
	n, err := strconv.ParseUint(text, 10, 60)
	if err != nil {
		return 0, false
	}
	return int64(n), true
}

// narrowRange makes a reply describe the range that was asked for.
func narrowRange(reply *http.Response, asked *byteRange) (window, error) {
	value := reply.Header.Get("Content-Range")
	if reply.StatusCode != http.StatusPartialContent || value != "" && !strings.Contains(strings.ToLower(value), "bytes") {
		return window{0, noEnd}, nil
	}
	var first, last int64
	var total string
	if _, err := fmt.Sscanf(value, "bytes %d-%d/%s", &first, &last, &total); err != nil || asked == nil {
		return window{}, errors.New("the server sent a part that no Range header asked for, which cannot be scrubbed")
	}
	from, to := max(first, asked.first), min(last, asked.last)
	if asked.first < 0 {
		from = max(first, last+1+asked.first)
	}
	if from > to {
		reply.StatusCode = http.StatusRequestedRangeNotSatisfiable
		reply.Header.Set("Content-Range", "bytes */"+total)
		reply.Header.Set("Content-Length", "0")
		return window{}, nil
	}
	reply.Header.Set("Content-Range", fmt.Sprintf("bytes %d-%d/%s", from, to, total))
	reply.Header.Set("Content-Length", strconv.FormatInt(to-from+1, 10))
	return window{from - first, to - from + 1}, nil
}

// cut returns what is in the window of the body's next piece.
func (w *window) cut(piece []byte) []byte {
	skipped := min(w.skip, int64(len(piece)))
	kept := min(w.size, int64(len(piece))-skipped)
	w.skip, w.size = w.skip-skipped, w.size-kept
	return piece[skipped : skipped+kept]
}
