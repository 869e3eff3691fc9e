package enforce

import (
	"path"

	"github.com/mcpgate/mcpgate/policy"
)

// Health is what a long-lived enforcer reports of itself.
type Health struct {
	Digest string
	// KeyID is "" if calls leave no receipts.
	KeyID string
	// Files are those of the policy.
	Files []string
}

// Health returns the enforcer's state, with the reason if it would deny every call.
func (e *Enforcer) Health() (Health, error) {
	r := e.rules()
	health := Health{Digest: r.digest}
	if r.own != nil {
		for _, file := range r.own.Sources().Files {
			health.Files = append(health.Files, path.Base(file.Name))
		}
	}
	if r.err != nil || !e.records(r) {
		return health, r.err
	}
	recorder, err := e.recorder()
	if err == nil {
		health.KeyID, err = recorder.KeyID()
	}
	return health, err
}

// Check is [Enforcer.Health] for one who only looks: it makes no key, and writes nothing.
func (e *Enforcer) Check() error {
	r := e.rules()
	if r.err != nil || !e.records(r) {
		return r.err
	}
	recorder, err := e.recorder()
	if err != nil {
		return err
	}
	return recorder.CheckKey()
}

// PolicyDigest is that of the project's own policy, or "" if it cannot be read.
func (e *Enforcer) PolicyDigest() string { return e.rules().digest }

// OnReceipt has f called with each receipt that is written. Call it before the first decision.
func (e *Enforcer) OnReceipt(f func(line []byte)) error {
	recorder, err := e.recorder()
	if err == nil {
		recorder.Written = f
	}
	return err
}

// OnUnpermitted has f called with each call that is denied only because no rule permits it.
// Call it before the first decision.
func (e *Enforcer) OnUnpermitted(f func(policy.Call)) { e.unpermitted = f }
