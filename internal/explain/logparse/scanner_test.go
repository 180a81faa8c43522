package logparse

import (
	"reflect"
	"slices"
	"testing"
)

func summaryOf(log []byte, writeSize int) Summary {
	var scanner Scanner
	for part := range slices.Chunk(log, writeSize) {
		_, _ = scanner.Write(part)
	}
	return scanner.Summary()
}

// FuzzScanner wants no panic, and the same summary however the log is split into writes.
func FuzzScanner(f *testing.F) {
	for _, seed := range []string{
		"╷\n│ Error: a\n│ \n│   with a.b[\"c d\"],\n│   on main.tf line 3:\n│    3: x = 1\n│     ├──\n╵\r\nApply complete!\rmake: *** x",
		"[2026-03-01 10:00] 10:00:00 01E+\x1b[1mERROR: (gcloud.x.delete) a\\nError: b\\n\\u2502 c",
		"### Error\n> I get `a b c` and \"d e f\":\n```hcl\nresource \"a\" \"b\" {\n x = <<-E\nE\n}```\n<!--\n-->it fails with x y z",
		"# Error: a\n#\n{\"@level\":\"error\",\"diagnostic\":{\"summary\":\"a\"}}\n a:b:C (d):\n error: e\nDuration: 1\n- k: v # c",
	} {
		f.Add([]byte(seed), uint8(3))
	}
	f.Fuzz(func(t *testing.T, log []byte, size uint8) {
		whole, split := summaryOf(log, len(log)+1), summaryOf(log, int(size)+1)
		if !reflect.DeepEqual(whole, split) {
			t.Errorf("whole: %+v\nsplit: %+v", whole, split)
		}
	})
}
