package private

import (
	"os"
	"runtime"
	"testing"
)

func ownerOnly(t *testing.T, path string) {
	t.Helper()
	if info, err := os.Stat(path); err != nil || runtime.GOOS != "windows" && info.Mode().Perm()&0o077 != 0 {
		t.Errorf("%s is not private: %v", path, err)
	}
}

func TestOnlyTheLatestBackupsAreKept(t *testing.T) {
	dir := t.TempDir() + "/backups"
	var last string
	for range keptBackups + 2 {
		var err error
		if last, err = Backup(dir, []byte("state")); err != nil {
			t.Fatal(err)
		}
	}
	ownerOnly(t, dir)
	ownerOnly(t, last)
	if kept, _ := os.ReadDir(dir); len(kept) != keptBackups {
		t.Errorf("%d backups", len(kept))
	}
}

func TestAKilledRunsPlanIsSweptAndALiveOnesIsNot(t *testing.T) {
	parent := t.TempDir()
	start := func() (*Scratch, string) {
		s, err := NewScratch(parent)
		if err != nil {
			t.Fatal(err)
		}
		plan, _ := s.File("tfplan", []byte("secret"))
		return s, plan
	}
	live, livePlan := start()
	killed, killedPlan := start()
	killed.lock.Close()
	next, _ := start()

	ownerOnly(t, live.Path)
	ownerOnly(t, livePlan)
	if _, err := os.Stat(killedPlan); err == nil {
		t.Error("the killed run's plan is still there")
	}
	live.Remove()
	next.Remove()
	if left, _ := os.ReadDir(parent); len(left) > 0 {
		t.Errorf("left behind: %v", left)
	}
}
