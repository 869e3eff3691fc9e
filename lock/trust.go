package lock

// Trust is a server's score, in mcpm's terms.
type Trust struct {
	Score       int `yaml:"score"`
	MaxPossible int `yaml:"maxPossible"`
	// Level is safe, caution or risky.
	Level      string `yaml:"level"`
	AssessedAt string `yaml:"assessedAt,omitempty"`
	// ExternalScanCredit is the part of Score that an external scanner gave.
	ExternalScanCredit *int `yaml:"externalScanCredit,omitempty"`
	// DropCheckNativeScore is the score as if no external scanner had run.
	DropCheckNativeScore *int `yaml:"dropCheckNativeScore,omitempty"`
}

// Provenance records who built a package, in mcpm's terms.
type Provenance struct {
	NPMVersion   string        `yaml:"npmVersion,omitempty"`
	Status       string        `yaml:"status"`
	Mode         string        `yaml:"mode,omitempty"`
	Identity     *Identity     `yaml:"identity,omitempty"`
	Verification *Verification `yaml:"verification,omitempty"`
	// PayloadIdentity is what the statement claims, where Identity is from the certificate.
	PayloadIdentity *Identity `yaml:"payloadIdentity,omitempty"`
}

// An Identity names the repository and the workflow of a build.
type Identity struct {
	SourceRepo          string `yaml:"sourceRepo,omitempty"`
	RepositoryID        string `yaml:"repositoryId,omitempty"`
	RepositoryOwnerID   string `yaml:"repositoryOwnerId,omitempty"`
	WorkflowPath        string `yaml:"workflowPath,omitempty"`
	WorkflowRef         string `yaml:"workflowRef,omitempty"`
	BuilderID           string `yaml:"builderId,omitempty"`
	CommitSHA           string `yaml:"commitSha,omitempty"`
	PredicateType       string `yaml:"predicateType,omitempty"`
	SubjectDigestSHA512 string `yaml:"subjectDigestSha512,omitempty"`
}

// A Verification is the outcome of checking an attestation's signature.
type Verification struct {
	// Outcome is verified or could-not-verify.
	Outcome      string `yaml:"outcome"`
	Reason       string `yaml:"reason,omitempty"`
	SignerSAN    string `yaml:"signerSan,omitempty"`
	SignerIssuer string `yaml:"signerIssuer,omitempty"`
}
