#include "weir/lab/net/links.h"

#include <libmnl/libmnl.h>
#include <linux/if_link.h>
#include <linux/rtnetlink.h>
#include <linux/veth.h>
#include <net/if.h>
#include <poll.h>

#include <memory>
#include <vector>

#include "weir/os/wait.h"

namespace weir::lab {
namespace {

class LinkRequest {
 public:
  LinkRequest(const std::string& name, uint16_t flags)
      : header_(mnl_nlmsg_put_header(buffer_.data())) {
    header_->nlmsg_type = RTM_NEWLINK;
    header_->nlmsg_flags = NLM_F_REQUEST | NLM_F_ACK | flags;
    link_ = add_link_header();
    mnl_attr_put_strz(header_, IFLA_IFNAME, name.c_str());
  }

  nlmsghdr* header() { return header_; }
  ifinfomsg& link() { return *link_; }
  ifinfomsg* add_link_header() {
    return static_cast<ifinfomsg*>(mnl_nlmsg_put_extra_header(header_, sizeof(ifinfomsg)));
  }

  void send(const std::string& doing) {
    const std::unique_ptr<mnl_socket, int (*)(mnl_socket*)> socket(
        mnl_socket_open2(NETLINK_ROUTE, SOCK_CLOEXEC), mnl_socket_close);
    if (!socket) os::throw_errno(doing);
    os::check(mnl_socket_sendto(socket.get(), header_, header_->nlmsg_len), doing);
    os::Deadline().wait(mnl_socket_get_fd(socket.get()), POLLIN, "the kernel to " + doing);
    const ssize_t length =
        os::check(mnl_socket_recvfrom(socket.get(), buffer_.data(), buffer_.size()), doing);
    os::check(mnl_cb_run(buffer_.data(), static_cast<size_t>(length), 0, 0, nullptr, nullptr),
              doing);
  }

 private:
  std::vector<char> buffer_ = std::vector<char>(8192);
  nlmsghdr* header_;
  ifinfomsg* link_;
};

}  // namespace

void create_veth(const std::string& name, const VethPeer& peer, uint32_t mtu) {
  LinkRequest request(name, NLM_F_CREATE | NLM_F_EXCL);
  nlmsghdr* header = request.header();
  mnl_attr_put_u32(header, IFLA_MTU, mtu);
  nlattr* info = mnl_attr_nest_start(header, IFLA_LINKINFO);
  mnl_attr_put_strz(header, IFLA_INFO_KIND, "veth");
  nlattr* data = mnl_attr_nest_start(header, IFLA_INFO_DATA);
  nlattr* other_end = mnl_attr_nest_start(header, VETH_INFO_PEER);
  request.add_link_header();
  mnl_attr_put_strz(header, IFLA_IFNAME, peer.name.c_str());
  mnl_attr_put(header, IFLA_ADDRESS, peer.address.size(), peer.address.data());
  mnl_attr_put_u32(header, IFLA_MTU, mtu);
  mnl_attr_put_u32(header, IFLA_NET_NS_FD, static_cast<uint32_t>(peer.home.fd()));
  for (nlattr* nest : {other_end, data, info}) mnl_attr_nest_end(header, nest);
  request.send("create the veth pair " + name);
}

int bring_up(const std::string& name, uint32_t queue_length) {
  LinkRequest request(name, 0);
  request.link().ifi_flags = IFF_UP;
  request.link().ifi_change = IFF_UP;
  if (queue_length != 0) mnl_attr_put_u32(request.header(), IFLA_TXQLEN, queue_length);
  request.send("bring up " + name);
  return static_cast<int>(::if_nametoindex(name.c_str()));
}

}  // namespace weir::lab
