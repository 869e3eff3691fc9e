package ledger

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/mcpgate/mcpgate/internal/safefile"
	"github.com/mcpgate/mcpgate/internal/text"
	"github.com/mcpgate/mcpgate/receipts"
)

const (
	// maxChain is the size at which the spool starts a new chain, and so that of the largest segment.
	maxChain = 4 << 20
	// maxHold is how long a recorder trusts its open files and its key, which may be removed or rotated.
	maxHold = time.Second
	// maxToolName is in code points. The name comes from the client.
	maxToolName = 200
)

// A Decision is the judgement of a call that has not yet run.
type Decision struct {
	// CallID is the client's id for the call, if it gives one. Only its hash is published.
	CallID string
	// Tool, Decision ([receipts.Allow] and so on), Reason (a code), Rules, Policy (a digest) and
	// Guard (a note of a mute or pause) are published as they are.
	Tool, Decision, Reason string
	Rules                  []string
	Policy, Guard          string
	// Input is published as a salted digest. It is kept on this machine, as is Local: whatever else
	// is needed to judge the call again.
	Input, Local []byte
	// Output is for a call that is recorded only after it ran. It is as in [Outcome].
	Output []byte
}

// An Outcome is what came of a call.
type Outcome struct {
	// CallID is as in the decision. Without one, RequestID may be what [Recorder.Decide] returned.
	CallID, RequestID string
	// Tool, Outcome ([receipts.Succeeded] and so on) and Guard are published as they are.
	Tool, Outcome, Guard string
	Output               Digest
}

// A Digest is what a receipt says of an input or an output. Its salt stays on this machine.
type Digest struct {
	salt   [16]byte
	digest receipts.Hash
}

// Hash returns a digest of data under a new salt. It is apart from recording so that a relay can scan meanwhile.
func Hash(data []byte) (d Digest) {
	rand.Read(d.salt[:])
	d.digest = receipts.Salted(d.salt[:], data)
	return d
}

// A Recorder signs receipts and appends them. Any number of goroutines and processes may record at once.
type Recorder struct {
	// Written, if set, is given each receipt's line. It must not keep the bytes, nor call the recorder.
	Written func(line []byte)

	// private is the store that takes the details.
	store, private store
	// log is the one file of a plain folder. If it is empty, receipts go to the store's spool.
	log     string
	keyFile string

	mu             sync.Mutex
	key            receipts.Key
	keyRead        time.Time
	lock           *safefile.LockFile
	chain          *chain
	details, calls *os.File
	detailsSize    int64
	bucket         bucket
	scratch        []byte
}

// Open returns a recorder for the ledger of the project at root. It signs with the key in keyFile
// or, if that is empty, with the user's own, which it makes at first use.
func Open(root, keyFile string) (*Recorder, error) {
	stores, err := storesOf(root)
	if err != nil {
		return nil, err
	}
	return &Recorder{store: stores[len(stores)-1], private: stores[0], keyFile: keyFile}, nil
}

// PlainLog is the file in which protect-mcp keeps a folder's receipts.
const PlainLog = "receipts.jsonl"

// OpenFolder is [Open] for a plain folder: receipts go straight to [PlainLog] in it.
func OpenFolder(dir, keyFile string) (*Recorder, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	s, err := homeStore(dir)
	return &Recorder{store: s, private: s, log: filepath.Join(dir, PlainLog), keyFile: keyFile}, err
}

// Decide records a decision, unless the same is already recorded for its call id.
// It returns the receipt's request id. If it fails, the call must not go ahead.
func (r *Recorder) Decide(d Decision) (requestID string, err error) {
	id := newCallID(d.CallID)
	p := receipts.Payload{
		Type: receipts.TypeDecision, RequestID: hex.EncodeToString(id[:]), Tool: d.Tool, Guard: d.Guard,
		Decision: d.Decision, Reason: d.Reason, Rules: d.Rules, Policy: d.Policy,
	}
	e := entry{payload: &p, decision: &d, id: id, Digest: Hash(d.Input)}
	if p.Input = e.digest; d.Output != nil {
		p.Output = receipts.Salted(e.salt[:], d.Output)
	}
	if d.CallID != "" {
		g := gistOf(&d)
		e.news = func(b *bucket) bool { return b.decide(g) }
	}
	return p.RequestID, r.record(&e)
}

// Finish records an outcome, unless its call id has one already.
func (r *Recorder) Finish(o Outcome) error {
	p := receipts.Payload{Type: receipts.TypeOutcome, RequestID: o.RequestID, Tool: o.Tool, Guard: o.Guard, Outcome: o.Outcome}
	e := entry{payload: &p, Digest: o.Output}
	p.Output = e.digest
	if o.CallID != "" {
		e.id, e.news = newCallID(o.CallID), (*bucket).finish
		p.RequestID = hex.EncodeToString(e.id[:])
	}
	return r.record(&e)
}

// KeyID loads the key, and returns the id that receipts will carry.
func (r *Recorder) KeyID() (string, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	err := r.refresh()
	return r.key.ID, err
}

// Close releases the recorder's files. All that it recorded is written already.
func (r *Recorder) Close() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.release()
}

// newCallID hides the client's id, which can hold a server's name, or makes up for the lack of one.
func newCallID(clients string) (id callID) {
	if clients == "" {
		rand.Read(id[:])
		return id
	}
	sum := sha256.Sum256([]byte(clients))
	return callID(sum[:])
}

// An entry is a receipt with all that can be worked out before the lock is taken.
type entry struct {
	payload  *receipts.Payload
	decision *Decision
	Digest
	id callID
	// news is nil for a call without an id.
	news func(*bucket) bool
}

func (r *Recorder) record(e *entry) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	if err := r.refresh(); err != nil {
		return err
	}
	if err := r.write(e); err != nil {
		r.release()
		return fmt.Errorf("cannot write a receipt: %w\nhint: check the folder's permissions and free space", err)
	}
	return nil
}

func (r *Recorder) refresh() error {
	if time.Since(r.keyRead) <= maxHold {
		return nil
	}
	r.release()
	err := r.loadKey()
	if err == nil {
		r.keyRead = time.Now()
	}
	return err
}

func (r *Recorder) loadKey() (err error) {
	if r.keyFile == "" {
		r.key, err = userKey()
	} else {
		r.key, err = readKey(r.keyFile)
	}
	if err != nil || r.log != "" {
		return err
	}
	// Many of protect-mcp's keys share one id, and a team's must differ.
	r.key.ID = r.key.Public().ID()
	return r.store.remember(r.key.Public())
}

// remember keeps a public key for whoever seals, who may have another: this one may be rotated by
// then, or be a container's.
func (s store) remember(key receipts.PublicKey) error {
	path := s.path("signers", key.Name()+".json")
	if _, err := os.Stat(path); err == nil {
		return nil
	}
	return safefile.Write(path, key.Signer().File(), safefile.Private)
}

func (r *Recorder) write(e *entry) (err error) {
	if r.lock == nil {
		if r.lock, err = safefile.OpenLock(r.store.lockPath()); err != nil {
			return err
		}
	}
	if err := r.lock.Lock(); err != nil {
		return err
	}
	defer r.lock.Unlock()
	p := e.payload
	p.Time, p.Tool = time.Now(), text.Clip(p.Tool, maxToolName)
	if r.chain == nil || r.full() || r.detailsSize >= maxDetailsFile || !r.chain.untouched() {
		if err := r.reopen(p.Time); err != nil {
			return err
		}
	}
	if e.news != nil {
		if err := r.bucket.load(r.calls, e.id); err != nil || !e.news(&r.bucket) {
			return err
		}
	}
	r.scratch = appendDetail(r.scratch[:0], p.Time, e.digest.String(), e.salt[:], e.decision)
	if _, err := r.details.Write(r.scratch); err != nil {
		return err
	}
	r.detailsSize += int64(len(r.scratch))
	if err := r.chain.add(r.key, p); err != nil {
		return err
	}
	if r.Written != nil {
		r.Written(r.chain.line)
	}
	if e.news == nil {
		return nil
	}
	// This comes last, so that a kill can repeat a receipt but never lose one.
	return r.bucket.save(r.calls)
}

func (r *Recorder) full() bool { return r.log == "" && r.chain.size >= maxChain }

func (r *Recorder) reopen(now time.Time) (err error) {
	r.closeFiles()
	if r.log != "" {
		r.chain, err = openChain(r.log, safefile.Shared)
	} else {
		r.chain, err = r.store.openSpool(maxChain)
	}
	if err != nil {
		return err
	}
	if r.details, r.detailsSize, err = r.private.openDetails(now); err != nil {
		return err
	}
	r.calls, err = openFile(r.store.path(callsFile), 0, safefile.Private)
	return err
}

func (r *Recorder) release() {
	r.closeFiles()
	if r.lock != nil {
		r.lock.Close()
		r.lock = nil
	}
}

func (r *Recorder) closeFiles() {
	if r.chain != nil {
		_, _, _ = r.chain.file.Close(), r.details.Close(), r.calls.Close() // Close accepts a nil file
	}
	r.chain, r.details, r.calls = nil, nil, nil
}

// openSpool opens the chain that is being written. If that has reached limit, it starts the next.
func (s store) openSpool(limit int64) (*chain, error) {
	numbers, err := s.chains()
	if err != nil {
		return nil, err
	}
	newest := 1
	if len(numbers) > 0 {
		newest = numbers[len(numbers)-1]
	}
	c, err := openChain(s.chainPath(newest), safefile.Private)
	if err != nil || c.size < limit {
		return c, err
	}
	defer c.file.Close()
	// A blank line makes the recorders that hold this file look again.
	if err := c.write([]byte("\n")); err != nil {
		return nil, err
	}
	return openChain(s.chainPath(newest+1), safefile.Private)
}
