package ledger

import (
	"bytes"
	"errors"
	"os"

	"github.com/mcpgate/mcpgate/receipts"
)

// A chain is an open file of receipts. Its user holds the store's lock.
type chain struct {
	file *os.File
	size int64
	// link is the hash of the last receipt, and line is that receipt if this process wrote it.
	link        receipts.Hash
	line, probe []byte
}

// openChain opens a file of receipts and mends its end.
func openChain(path string, mode os.FileMode) (*chain, error) {
	file, err := openFile(path, 0, mode)
	if err != nil {
		return nil, err
	}
	c := &chain{file: file}
	if err := c.findEnd(); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return c, nil
}

// findEnd reads the last receipt. It drops a line that a kill or a full disk tore, since the call
// that the line was for never went ahead.
func (c *chain) findEnd() error {
	info, err := c.file.Stat()
	if err != nil {
		return err
	}
	c.size = info.Size()
	for end := c.size; end > 0; {
		line, err := lineBefore(c.file, end)
		if err != nil {
			return err
		}
		end -= int64(len(line))
		whole := line[len(line)-1] == '\n'
		if line = bytes.TrimSpace(line); whole && len(line) == 0 {
			continue
		}
		c.link, err = receipts.Link(line)
		switch {
		case whole:
			return nil // after a line that is not JSON, a new chain starts
		case err == nil:
			return c.write([]byte("\n"))
		}
		if err := c.file.Truncate(end); err != nil {
			return err
		}
		c.size = end
	}
	return nil
}

// lineBefore returns the line of f that ends at end, or the end of one that is too long to be a receipt.
func lineBefore(f *os.File, end int64) ([]byte, error) {
	for window := int64(4 << 10); ; window *= 16 {
		data := make([]byte, min(window, end))
		if _, err := f.ReadAt(data, end-int64(len(data))); err != nil {
			return nil, err
		}
		if at := bytes.LastIndexByte(data[:len(data)-1], '\n'); at >= 0 || window >= end || window > receipts.MaxLine {
			return data[at+1:], nil
		}
	}
}

// untouched reports whether the file still ends with the receipt that this process wrote.
func (c *chain) untouched() bool {
	c.probe = append(append(c.probe[:0], c.line...), 0)
	n, _ := c.file.ReadAt(c.probe, c.size-int64(len(c.line)))
	return n > 0 && bytes.Equal(c.probe[:n], c.line)
}

// add signs p as the chain's next receipt.
func (c *chain) add(key receipts.Key, p *receipts.Payload) error {
	p.Previous = c.link
	c.line, c.link = key.Append(c.line[:0], p)
	if len(c.line) > receipts.MaxLine {
		return errors.New("the receipt is too long")
	}
	return c.write(c.line)
}

func (c *chain) write(data []byte) error {
	n, err := c.file.WriteAt(data, c.size)
	c.size += int64(n)
	return err
}
