package machine

import "strings"

// GPU is a number of accelerators of one type, such as nvidia-l4.
type GPU struct {
	Type  string
	Count int64
}

// hosts holds a small machine type that takes each type of GPU.
var hosts = map[string]Type{
	"nvidia-tesla-t4":       "n1-standard-4",
	"nvidia-tesla-p4":       "n1-standard-4",
	"nvidia-tesla-p100":     "n1-standard-4",
	"nvidia-tesla-v100":     "n1-standard-4",
	"nvidia-tesla-k80":      "n1-standard-4",
	"nvidia-l4":             "g2-standard-4",
	"nvidia-tesla-a100":     "a2-highgpu-1g",
	"nvidia-a100-80gb":      "a2-ultragpu-1g",
	"nvidia-h100-80gb":      "a3-highgpu-8g",
	"nvidia-h100-mega-80gb": "a3-megagpu-8g",
	"nvidia-h200-141gb":     "a3-ultragpu-8g",
	"nvidia-b200":           "a4-highgpu-8g",
}

// HostFor returns a machine type that takes a type of GPU, if that type is known here.
func HostFor(gpuType string) (Type, bool) {
	host, known := hosts[strings.TrimSuffix(gpuType, "-vws")]
	return host, known
}
