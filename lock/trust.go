package lock

// Trust is a server's score, in mcpm's terms. It is a record: whatever judges a server scores it again.
type Trust struct {
	Score       int `yaml:"score"`
	MaxPossible int `yaml:"maxPossible"`
	// Level is safe, caution or risky.
	Level      string `yaml:"level"`
	AssessedAt string `yaml:"assessedAt,omitempty"`
	// ExternalScanCredit is the part of Score that an external scanner gave.
	ExternalScanCredit *int `yaml:"externalScanCredit,omitempty"`
	// DropCheckNativeScore is the score as if no external scanner had run, and the release were old.
	DropCheckNativeScore *int `yaml:"dropCheckNativeScore,omitempty"`
	// PublishedAt and Status are what the registries said, for scoring again without them.
	PublishedAt string `yaml:"publishedAt,omitempty"`
	Status      string `yaml:"status,omitempty"`
}
