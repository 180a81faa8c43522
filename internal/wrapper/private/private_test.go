package private

import (
	"os"
	"runtime"
	"testing"
)

func ownerOnly(t *testing.T, path string) {
	t.Helper()
	if info, err := os.Stat(path); err != nil || (runtime.GOOS != "windows" && info.Mode().Perm()&0o077 != 0) {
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

func TestOnLinuxNothingReachesTheDisk(t *testing.T) {
	parent := t.TempDir()
	s := NewScratch(parent)
	path, err := s.File("tfplan", []byte("secret"))
	if err != nil {
		t.Fatal(err)
	}
	ownerOnly(t, path)
	content, _ := os.ReadFile(path)
	onDisk, _ := os.ReadDir(parent)
	if string(content) != "secret" || (len(onDisk) == 0) != (runtime.GOOS == "linux") {
		t.Errorf("the file holds %q, and the directory %v", content, onDisk)
	}
	s.Remove()
	if content, _ := os.ReadFile(path); string(content) == "secret" {
		t.Error("the file outlives the run")
	}
}

func TestAKilledRunsPlanIsSweptAndALiveOnesIsNot(t *testing.T) {
	parent := t.TempDir()
	start := func() (*Scratch, string) {
		s := NewScratch(parent)
		s.InMemory = false
		plan, _ := s.File("tfplan", []byte("secret"))
		return s, plan
	}
	live, livePlan := start()
	killed, killedPlan := start()
	killed.lock.Close()
	next, _ := start()

	ownerOnly(t, live.dir)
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
