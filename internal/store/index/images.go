package index

import (
	"github.com/kollect/kollect/internal/extract/imageref"
	"github.com/kollect/kollect/internal/object"
	"github.com/kollect/kollect/internal/recent"
)

// Image is one use of an image by a row.
type Image struct {
	// Container is the container's or the volume's name. It is empty where a
	// profile gives only the image.
	Container string
	// Image is the reference as it was written.
	Image                            string
	Init, Sidecar, Ephemeral, Volume bool
	// Ref is zero if the reference is malformed.
	imageref.Ref
	// Running is the digest that the kubelet reports, if it has.
	Running string
}

// ImageAttributes are the attributes that Images reads.
var ImageAttributes = []string{"containers", "imageVolumes", "images", "image"}

// Images returns a row's containers and image volumes. A row that names none
// gives its attribute images or else image, each a string or a list.
func Images(attributes map[string]any) []Image {
	images := unparsedImages(attributes)
	for i := range images {
		images[i].Ref = parsed.Of(images[i].Image, parse)
	}
	return images
}

func unparsedImages(attributes map[string]any) []Image {
	var images []Image
	for _, attribute := range []string{"containers", "imageVolumes"} {
		for _, element := range elementsOf(attributes[attribute]) {
			reference, named := object.At(element, "image").(string)
			if !named {
				continue
			}
			images = append(images, Image{
				Container: object.StringAt(element, "name"),
				Image:     reference,
				Init:      object.At(element, "init") == true,
				Sidecar:   object.At(element, "sidecar") == true,
				Ephemeral: object.At(element, "ephemeral") == true,
				Volume:    attribute == "imageVolumes",
				Running:   object.StringAt(element, "digest"),
			})
		}
	}
	for _, attribute := range []string{"images", "image"} {
		if len(images) > 0 {
			break
		}
		for _, element := range elementsOf(attributes[attribute]) {
			if reference, named := element.(string); named {
				images = append(images, Image{Image: reference})
			}
		}
	}
	return images
}

// parsed spares the many Pods of one workload the library's regular expression.
var parsed recent.Cache[imageref.Ref]

func parse(reference string) imageref.Ref {
	ref, _ := imageref.Parse(reference) // A malformed one gives the zero Ref.
	return ref
}
