package ledger

import (
	"context"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/mcpgate/mcpgate/internal/safefile"
	"github.com/mcpgate/mcpgate/receipts"
)

// maxProblems bounds a summary's list, so that a million bad lines take no more memory than good ones.
const maxProblems = 1000

// Trust says which keys to believe.
type Trust struct {
	// Key is 64 hex digits. It wins over JWKS, which is the text of a key set.
	Key  string
	JWKS []byte
	// Without either, the user's own keys are trusted, and the signers of the project at Root, if set.
	Root string
}

// Verifier returns one that trusts those keys.
func (t Trust) Verifier(ctx context.Context) (*receipts.Verifier, error) {
	switch {
	case t.Key != "":
		key, err := receipts.ParsePublicKey(t.Key)
		if err != nil {
			return nil, fmt.Errorf("--key: %w\nhint: give the publicKey of the signer's key file, or use --jwks", err)
		}
		return receipts.NewVerifier([]receipts.Signer{{Key: key}}), nil
	case t.JWKS != nil:
		signers, err := receipts.ParseJWKS(t.JWKS)
		if err != nil {
			return nil, fmt.Errorf("--jwks: %w\nhint: 'mcpgate keys list --jwks' prints a key set", err)
		}
		v := receipts.NewVerifier(signers)
		v.KeySet = true
		return v, nil
	}
	view, err := OpenView(ctx, t.Root)
	if err != nil {
		return nil, err
	}
	defer view.Close()
	return view.Verifier(), nil
}

// ReadReceipt reads the last receipt of a file.
func ReadReceipt(path string) (last *receipts.Receipt, err error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	if err := receipts.Read(f, func(_ int, r *receipts.Receipt) { last = r }); err != nil || last != nil {
		return last, err
	}
	return nil, fmt.Errorf("%s: it holds no receipt\nhint: name a JSON file", path)
}

// A Selection is some files of receipts.
type Selection struct {
	Files []receipts.File
	// whole marks the files that were found in a folder, so that the segments which they name should be too.
	whole map[string]bool
	// from is the line of a file before which nothing is reported, and unread are the segments left out.
	from   map[string]int
	unread []receipts.Segment
}

// Add adds a file, or the .json and .jsonl files at any depth of a folder. Problems go under name.
func (s *Selection) Add(name, path string) error {
	info, err := os.Stat(path)
	if err != nil {
		return fmt.Errorf("%w\nhint: name a file of receipts, or a folder of them", err)
	}
	if !info.IsDir() {
		s.addFile(name, path)
		return nil
	}
	if s.whole == nil {
		s.whole = map[string]bool{}
	}
	return fs.WalkDir(os.DirFS(path), ".", func(file string, e fs.DirEntry, err error) error {
		if err != nil || e.IsDir() || !isJSON(file) {
			return err
		}
		if info, err := os.Stat(filepath.Join(path, file)); err != nil || !info.Mode().IsRegular() {
			return safefile.NotRegular(filepath.Join(name, file))
		}
		s.whole[s.addFile(filepath.Join(name, file), filepath.Join(path, file))] = true
		return nil
	})
}

func isJSON(name string) bool {
	ext := strings.ToLower(filepath.Ext(name))
	return ext == ".json" || ext == ".jsonl"
}

func (s *Selection) addFile(name, path string) string {
	file := receipts.File{Name: filepath.ToSlash(name), Open: func() (io.ReadCloser, error) { return os.Open(path) }}
	absolute, _ := filepath.Abs(path) // without it, the file is just not known for a segment
	if segment, ok := receipts.SegmentAt(filepath.ToSlash(absolute)); ok {
		file.Segment = segment
	}
	s.Files = append(s.Files, file)
	return file.Name
}

// A Summary is the verdict on a selection. Its JSON has the verdict and the counts of @veritasacta/verify.
type Summary struct {
	Valid   bool             `json:"valid"`
	Verdict receipts.Verdict `json:"outcome"`
	// Code, File and Line are those of the first problem that has that verdict.
	Code receipts.Code `json:"error,omitempty"`
	File string        `json:"file,omitempty"`
	Line int           `json:"line,omitzero"`

	Total       int `json:"total"`
	Verified    int `json:"verified"`
	Failed      int `json:"failed"`
	Undecidable int `json:"undecidable"`
	Chains      int `json:"chains"`
	Files       int `json:"files"`
	// Problems and Remarks are the first thousand of each.
	Problems []receipts.Problem `json:"problems"`
	Remarks  []receipts.Problem `json:"remarks"`

	Checks []Check `json:"checks"`
	// KeySource is [Trust.Source], which the caller sets.
	KeySource string `json:"keySource"`
	KeyStatus string `json:"keyStatus"`

	seen map[receipts.Code]bool
}

func (s *Summary) note(p *receipts.Problem) {
	s.seen[p.Code] = true
	list := &s.Problems
	if p.Verdict == receipts.Valid {
		list = &s.Remarks
	}
	if len(*list) < maxProblems {
		*list = append(*list, *p)
	}
	if verdict := s.Verdict.And(p.Verdict); verdict != s.Verdict {
		s.Valid, s.Verdict, s.Code, s.File, s.Line = false, verdict, p.Code, p.File, p.Line
	}
}

func (s *Summary) add(r receipts.Result) {
	if r.Problem != nil {
		s.note(r.Problem)
	}
	if r.Starts {
		s.Chains++
	}
	if r.Line == 0 {
		return
	}
	if r.Revises {
		s.Total, s.Verified = s.Total-1, s.Verified-1
	}
	switch s.Total++; {
	case r.Problem == nil || r.Problem.Verdict == receipts.Valid:
		s.Verified++
	case r.Problem.Verdict == receipts.Invalid:
		s.Failed++
	default:
		s.Undecidable++
	}
}

// Verify checks every signature, link and seal, and that no segment is missing from a folder.
func (s *Selection) Verify(v *receipts.Verifier) (*Summary, error) {
	sum := &Summary{Valid: true, Verdict: receipts.Valid, Files: len(s.Files), seen: map[receipts.Code]bool{}}
	seals, names := map[receipts.Segment]*receipts.Seal{}, map[receipts.Segment]string{}
	for _, segment := range s.unread {
		seals[segment] = nil
	}
	err := v.Verify(s.Files, func(r receipts.Result) {
		if from := s.from[r.File.Name]; r.Line == 0 || r.Line >= from {
			r.Starts = r.Starts || from > 0 && r.Line == from
			sum.add(r)
		}
		if segment := r.File.Segment; segment != "" && seals[segment] == nil {
			seals[segment], names[segment] = r.Seal, r.File.Name
		}
	})
	for _, gap := range receipts.Gaps(seals) {
		if file := names[gap.NamedBy]; s.whole[file] {
			sum.note(&receipts.Problem{
				File: file, Verdict: receipts.Invalid, Code: receipts.MissingSegment,
				Message: "its seal names " + string(gap.Missing) + ", which is missing",
			})
		}
	}
	sum.conclude()
	return sum, err
}
