package receipts

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"runtime"
)

// A File is a source of receipts.
type File struct {
	// Name goes into problems.
	Name string
	// Segment, if set, is the segment that the file must be.
	Segment Segment
	Open    func() (io.ReadCloser, error)

	lined bool
}

// InMemory returns a [File] of the data.
func InMemory(name string, segment Segment, data []byte) File {
	return File{Name: name, Segment: segment, Open: func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(data)), nil }}
}

// A Result is the verdict on one receipt or, with Line zero, a problem of a file as a whole.
type Result struct {
	File *File
	Line int
	// Receipt is nil for a line that is not a JSON object, and Problem for a receipt beyond remark.
	Receipt *Receipt
	Problem *Problem
	// Starts says that the receipt begins a chain.
	Starts bool
	// Revises says that this is a second result, without Receipt, for one that was reported as valid.
	Revises bool
	// Seal is set for the seal of a [File.Segment], if that is signed and named as it should be.
	Seal *Seal
}

// An item is a record on its way through the verifier. One without data marks the end of a file.
type item struct {
	record
	file    *File
	receipt *Receipt
	signer  *Signer
	problem *Problem
}

// A batch is some consecutive items, which one goroutine checks.
type batch struct {
	items []item
	done  chan struct{}
}

const batchItems, batchBytes = 64, 128 << 10

// Verify checks every signature, link and seal in the files, and reports the results in order.
// It uses all cores, and memory that does not grow with a file of one receipt to a line.
// Its error is that of reading a file.
func (v *Verifier) Verify(files []File, report func(Result)) error {
	queue := make(chan *batch, 2*runtime.GOMAXPROCS(0))
	var readErr error
	go func() {
		defer close(queue)
		readErr = v.feed(files, queue)
	}()
	s := newSequence(v, report)
	for b := range queue {
		<-b.done
		for i := range b.items {
			s.add(&b.items[i])
		}
	}
	if readErr == nil {
		s.joinFiles()
	}
	return readErr
}

// VerifyLines is [Verifier.Verify] for a chain that is to be sealed. It reports each line that is not
// blank, and the line in its canonical form if it is a receipt.
func (v *Verifier) VerifyLines(data []byte, report func(line []byte, r Result)) {
	file := InMemory("", "", data)
	file.lined = true
	_ = v.Verify([]File{file}, func(r Result) { // reading memory cannot fail
		if r.Receipt != nil {
			report(r.Receipt.text, r)
		} else if r.Line > 0 {
			report(nil, r)
		}
	})
}

func (v *Verifier) feed(files []File, queue chan<- *batch) error {
	var items []item
	size := 0
	flush := func() {
		b := &batch{items, make(chan struct{})}
		items, size = make([]item, 0, batchItems), 0
		queue <- b
		go func() {
			defer close(b.done)
			for i := range b.items {
				v.check(&b.items[i])
			}
		}()
	}
	defer flush()
	add := func(it item) {
		if items, size = append(items, it), size+len(it.data); len(items) >= batchItems || size >= batchBytes {
			flush()
		}
	}
	buffer := bufio.NewReaderSize(nil, 64<<10)
	for i := range files {
		if err := files[i].read(buffer, add); err != nil {
			return err
		}
	}
	return nil
}

func (f *File) read(buffer *bufio.Reader, add func(item)) error {
	r, err := f.Open()
	if err != nil {
		return err
	}
	defer r.Close()
	buffer.Reset(r)
	split := records
	if f.Segment != "" || f.lined {
		split = lines
	}
	for rec, err := range split(buffer) {
		if err != nil {
			return fmt.Errorf("%s: %w", f.Name, err)
		}
		if f.Segment != "" || len(rec.data) > MaxLine || len(bytes.TrimSpace(rec.data)) > 0 {
			add(item{record: rec, file: f})
		}
	}
	add(item{file: f})
	return nil
}

func (v *Verifier) check(it *item) {
	if it.data == nil {
		return
	}
	var err error
	if it.receipt, err = Parse(it.text()); err != nil {
		it.problem = undecidable(Malformed, "%v", err)
		return
	}
	it.signer, it.problem = v.alone(it.receipt, it.file.Segment)
}

// text returns the record without its line ending.
func (r record) text() []byte {
	return bytes.TrimSuffix(bytes.TrimSuffix(r.data, []byte("\n")), []byte("\r"))
}
