package enforce

// Health is what a long-lived enforcer reports of itself.
type Health struct {
	Digest string
	// KeyID is "" if calls leave no receipts.
	KeyID string
}

// Health returns the enforcer's state, with the reason if it would deny every call.
func (e *Enforcer) Health() (Health, error) {
	r := e.rules()
	health := Health{Digest: r.digest}
	if r.err != nil || !e.records(r) {
		return health, r.err
	}
	recorder, err := e.recorder()
	if err == nil {
		health.KeyID, err = recorder.KeyID()
	}
	return health, err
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
