package secret

import "io"

// A Scrubber hides real values in the output of a program that holds them.
type Scrubber struct{ scrubber *scrubber }

// NewScrubber returns a Scrubber for values, none of which may be empty.
func NewScrubber(values ...string) Scrubber {
	if len(values) == 0 {
		return Scrubber{}
	}
	return Scrubber{newScrubber(values...)}
}

// Copy is io.Copy, with each value overwritten by asterisks.
func (s Scrubber) Copy(to io.Writer, from io.Reader) error {
	if s.scrubber == nil {
		_, err := io.Copy(to, from)
		return err
	}
	text := stream{scrubber: s.scrubber}
	for piece := make([]byte, 32<<10); ; {
		n, readErr := from.Read(piece)
		if clean := text.next(piece[:n], readErr != nil); len(clean) > 0 {
			if _, err := to.Write(clean); err != nil {
				return err
			}
		}
		if readErr == io.EOF {
			return nil
		} else if readErr != nil {
			return readErr
		}
	}
}
