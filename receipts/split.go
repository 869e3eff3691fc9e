package receipts

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"iter"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/mcpgate/mcpgate/internal/text"
)

// maxDocument bounds a file that is not one receipt to a line, since that has to be read whole.
const maxDocument = 50 << 20

// maxListed is more receipts than a document has room for. Smaller values would take more memory.
const maxListed = 500_000

var errTooLarge = fmt.Errorf("a file that is not one receipt to a line is past its limit of %d MiB or %d values\n"+
	"hint: write one receipt to a line", maxDocument>>20, maxListed)

// A list is the items of a JSON array, which are not too many.
type list []jsontext.Value

// UnmarshalJSONFrom stops at the first item that is too many.
func (l *list) UnmarshalJSONFrom(decoder *jsontext.Decoder) error {
	if token, err := decoder.ReadToken(); err != nil || token.Kind() != '[' {
		return errors.New("not a list")
	}
	for *l = nil; decoder.PeekKind() != ']'; {
		item, err := decoder.ReadValue()
		if *l = append(*l, item.Clone()); err != nil || len(*l) > maxListed {
			return cmp.Or(err, errTooLarge)
		}
	}
	_, err := decoder.ReadToken()
	return err
}

// A record is the text of one receipt.
type record struct {
	line int
	// data includes the line's ending. It is cut off a little past [MaxLine].
	data []byte
	// listed records are items of a bundle or list, which need not be a chain.
	listed bool
}

// lines yields every line of r, blank ones too.
func lines(r *bufio.Reader) iter.Seq2[record, error] {
	return func(yield func(record, error) bool) {
		for n := 1; ; n++ {
			var line []byte
			err := bufio.ErrBufferFull
			for errors.Is(err, bufio.ErrBufferFull) {
				var part []byte
				if part, err = r.ReadSlice('\n'); len(line) <= MaxLine+len("\r\n") {
					line = append(line, part...)
				}
			}
			end := errors.Is(err, io.EOF)
			if end {
				err = nil
			}
			if end && len(line) == 0 || !yield(record{line: n, data: line}, err) || end || err != nil {
				return
			}
		}
	}
}

// records yields the receipts of a file that holds one to a line, or JSON laid out in any way: one
// receipt, a list or an audit bundle.
func records(r *bufio.Reader) iter.Seq2[record, error] {
	head, _ := r.Peek(r.Size())
	first, _, _ := bytes.Cut(bytes.TrimSpace(head), []byte("\n"))
	if receipt, err := Parse(first); err == nil && receipt.top.get("receipts") == nil {
		return lines(r)
	}
	return func(yield func(record, error) bool) {
		data, err := io.ReadAll(io.LimitReader(r, maxDocument+1))
		if err != nil {
			yield(record{}, err)
			return
		}
		if len(data) <= maxDocument {
			data = text.Decode(data)
			// Where no line starts an object, a fault is one fault and not one for each line.
			if found, ok := document(data); ok || !bytes.Contains(data, []byte("\n{\"")) {
				if len(found) > maxListed {
					yield(record{}, errTooLarge)
					return
				}
				for _, rec := range found {
					if !yield(rec, nil) {
						return
					}
				}
				return
			}
		} else if !bytes.Contains(data, []byte("\n{\"")) {
			yield(record{}, errTooLarge)
			return
		}
		lines(bufio.NewReader(io.MultiReader(bytes.NewReader(data), r)))(yield)
	}
}

// document splits JSON text into receipts. If that fails, the last record is the rest of the text.
func document(data []byte) (found []record, ok bool) {
	line, counted := 1, 0
	add := func(start, end int, listed bool) {
		line, counted = line+bytes.Count(data[counted:start], []byte("\n")), start
		found = append(found, record{line, data[start:end], listed})
	}
	decoder := jsontext.NewDecoder(bytes.NewBuffer(data), jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	for {
		rest := bytes.TrimLeft(data[decoder.InputOffset():], " \t\r\n")
		start := len(data) - len(rest)
		whole, err := decoder.ReadValue()
		if errors.Is(err, io.EOF) {
			return found, true
		} else if err != nil || len(found) > maxListed {
			add(start, len(data), false)
			return found, false
		}
		var bundle struct {
			Receipts  list           `json:"receipts"`
			Signature jsontext.Value `json:"signature"`
		}
		listed := json.Unmarshal(whole, &bundle.Receipts) == nil || json.Unmarshal(whole, &bundle) == nil && bundle.Signature == nil
		if len(bundle.Receipts) <= maxListed && (!listed || len(bundle.Receipts) == 0) {
			add(start, start+len(whole), false)
			continue
		}
		for _, item := range bundle.Receipts {
			start += bytes.Index(data[start:], item)
			add(start, start+len(item), true)
			start += len(item)
		}
	}
}

// Read yields each receipt of a file that [Parse] accepts, with its line. It verifies nothing.
func Read(r io.Reader, yield func(line int, receipt *Receipt)) error {
	for rec, err := range records(bufio.NewReaderSize(r, 16<<10)) {
		if err != nil {
			return err
		}
		if receipt, err := Parse(bytes.TrimSpace(rec.data)); err == nil {
			yield(rec.line, receipt)
		}
	}
	return nil
}
