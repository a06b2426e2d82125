#pragma once

#include <fcntl.h>
#include <sys/mman.h>

#include "weir/core/immovable.h"
#include "weir/os/fd.h"

namespace weir::verbs {

// Memory that this process writes, and that whoever is given its descriptor can only read.
template <class Page>
class SharedPage : Immovable {
 public:
  SharedPage()
      : file_(os::check(::memfd_create("weir-verbs", MFD_CLOEXEC | MFD_ALLOW_SEALING), kDoing)) {
    os::check(::ftruncate(fd(), sizeof(Page)), kDoing);
    void* mapped = ::mmap(nullptr, sizeof(Page), PROT_READ | PROT_WRITE, MAP_SHARED, fd(), 0);
    if (mapped == MAP_FAILED) os::throw_errno(kDoing);
    page_ = static_cast<Page*>(mapped);
    os::check(::fcntl(fd(), F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_FUTURE_WRITE),
              kDoing);
  }
  ~SharedPage() { ::munmap(page_, sizeof(Page)); }

  int fd() const { return file_.get(); }
  Page* operator->() const { return page_; }

 private:
  static constexpr const char* kDoing = "share memory with a program";

  os::Fd file_;
  Page* page_ = nullptr;
};

}  // namespace weir::verbs
